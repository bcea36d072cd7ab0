#pragma once

// One network on one backend: predicting with it, and training it a batch at a time.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mlpfleet/export.h"
#include "mlpfleet/training.hpp"

namespace mlpfleet {

enum class Output : std::uint8_t {
  values,             ///< Class probabilities, or a regression's responses.
  log_probabilities,  ///< Finite even where a probability underflows. Classifiers only.
};

/// A network laid out for one backend. Use it from one thread at a time.
class MLPFLEET_API Predictor {
 public:
  virtual ~Predictor() = default;
  /// `inputs` is [samples][inputs] and `outputs` is [samples][outputs], in the host's memory.
  virtual void predict(std::span<const float> inputs, std::span<float> outputs,
                       Output kind = Output::values) = 0;
};

/// All that a trainer needs to go on with the same bits. The arrays are in `Shape`'s layout.
struct TrainerState {
  std::vector<float> parameters;
  std::vector<float> first_moment;
  std::vector<float> second_moment;
  std::int64_t steps = 0;
  std::vector<float> gradient = {};         ///< What waits for `apply`; empty if nothing does.
  std::optional<float> learning_rate = {};  ///< Without one, `set_state` keeps the trainer's.
};

/// The gradients that `Trainer::backward` is asked for.
enum class Gradients : std::uint8_t { with_parameters, inputs_only };

/// Trains on one batch at a time, of at most `batch_size` samples: by `step` on the shape's loss,
/// or by `forward`, `backward` and `apply` on the caller's. After construction, only `state`
/// allocates.
///
/// On a GPU, each buffer of `forward` and `backward` may be the device's or the host's. With device
/// buffers alone a call does not wait: its work takes its turn on `stream`, a cudaStream_t.
class MLPFLEET_API Trainer : public Predictor {
 public:
  /// One update. Returns the batch's mean loss before it.
  virtual float step(const DataView& batch) = 0;

  /// From [samples][inputs] to the last layer's own values, [samples][outputs], before any softmax.
  virtual void forward(std::span<const float> inputs, std::span<float> outputs,
                       void* stream = nullptr) = 0;
  /// Takes the gradient at the outputs of the last `forward`, and adds the parameters' gradient to
  /// what waits for `apply`. Nothing is divided by the number of samples. The inputs' gradient is
  /// computed if it has a place. It can be called again, until the parameters change.
  virtual void backward(std::span<const float> output_gradient,
                        std::span<float> input_gradient = {},
                        Gradients which = Gradients::with_parameters, void* stream = nullptr) = 0;
  /// One update by the waiting gradient and the penalty. That gradient returns to 0.
  virtual void apply() = 0;

  [[nodiscard]] virtual float learning_rate() const = 0;
  /// It may be 0.
  virtual void set_learning_rate(float learning_rate) = 0;
  virtual void get_parameters(std::span<float> parameters) = 0;
  /// Leaves the rest of the state as it is.
  virtual void set_parameters(std::span<const float> parameters) = 0;
  [[nodiscard]] virtual TrainerState state() = 0;
  virtual void set_state(const TrainerState& state) = 0;
};

}  // namespace mlpfleet
