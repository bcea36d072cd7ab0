#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "backends/cuda/card.hpp"
#include "backends/cuda/products.hpp"
#include "backends/stepped_network.hpp"
#include "kernels/summation.hpp"
#include "mlpfleet/shape.hpp"

namespace mlpfleet::backends::gpu {

using kernels::gpu::MemberPass;

struct GroupSize {
  Shape shape;
  int members;
  int batch_size;            ///< The most samples in a step; 0 for networks that only predict.
  std::size_t most_samples;  ///< In any data set that it will evaluate.
};

/// Networks of one shape that take their steps together, a layer at a time, across the whole card.
/// Its card must be the current one. Data is in the card's memory, and denormals are flushed.
class Group {
 public:
  Group(const Card& card, const GroupSize& size, const ProductsMaker& make_products);
  static std::size_t bytes_for(const GroupSize& size);

  [[nodiscard]] const Stream& stream() const { return stream_; }
  /// The most samples that one pass evaluates or predicts.
  [[nodiscard]] int chunk() const { return memory_.chunk; }

  /// From the host's memory.
  void load(int member, std::span<const float> parameters);
  /// A member's array of parameters or moments, in the card's memory.
  [[nodiscard]] float* array(int member, Array array) const;
  void save(int member);
  void restore(int member);
  /// Overwrites a member with another, so that those still training stay side by side.
  void move(int from, int to);

  /// The most passes that one call should take. The host waits for them, so a stop request does
  /// too.
  [[nodiscard]] int passes_per_call(int members, int samples) const;
  /// Steps for the first `members`, from [step][member]. The passes of a step have equally many
  /// samples.
  void take_steps(std::span<const MemberPass> passes, int members);
  /// Of a member's steps since the last call.
  float take_loss_sum(int member);
  /// Follows the rules of the last step, for as many members as took it.
  std::vector<float> penalty_sums(int members);
  /// For the members from `first_member` on. Their data sets are equally large.
  std::vector<float> loss_sums(int first_member, std::span<const DataView> data);
  /// The first member's, on at most a chunk, into the card's memory.
  void predict(const DataView& data, bool logarithms, float* results);

  // The parts of a step, for a group of one.

  /// From [count][inputs]. The layers' passes hold until the next call of any kind.
  std::span<const LayerPass> forward(const float* inputs, int count);
  /// Sets the rule for the updates that follow.
  void set_update(const kernels::Update& update);
  /// Expects the gradient in place of the last layer's outputs. Unless the plan is a whole step, it
  /// needs `deltas`, laid out as the layers' inputs are, and `sums` in `Shape`'s layout.
  void backward(std::span<const LayerPass> layers, kernels::BackwardPlan plan = {},
                float* deltas = nullptr, float* sums = nullptr);
  /// Updates by a whole gradient in `Shape`'s layout.
  void update_from(float* sums);

 private:
  struct Memory {
    Memory(DeviceArena& arena, const GroupSize& size);

    kernels::Head head;
    int chunk;
    int loss_blocks;
    std::ptrdiff_t parameter_stride;
    std::ptrdiff_t units = 0;
    kernels::ParameterRows parameters = {};
    float* kept = nullptr;
    /// Training keeps every level's values; inference and the deltas alternate between two buffers.
    Stacked<float> values;
    Stacked<float> buffers[2];
    Stacked<float> gradients;
    Stacked<float> penalties;
    MemberPass* passes;  ///< [pass][member]. Kernels read the first row.
    float* loss_sums;    ///< [pass][member][loss_blocks]
  };

  /// Uploads all the passes at once, calls `enqueue(samples)` for each, and waits for their losses.
  void run_passes(std::span<const MemberPass> passes, int members,
                  const std::function<void(int)>& enqueue);
  /// Of an entry of the last `run_passes`, for each block of samples.
  [[nodiscard]] std::span<const float> losses_of(std::span<const MemberPass> passes,
                                                 std::size_t index) const;
  /// Describes a pass in `layers_`.
  void plan_layers(int first_member, int members, int count, bool is_step);
  void enqueue_forward(int first_member, int members, int count, bool is_step);
  void enqueue_loss();
  void enqueue_next_pass();
  void enqueue_step(int members, int count);
  void replay_step(int members, int count);
  [[nodiscard]] float* array_of_member(float* array, int member) const {
    return array + member * memory_.parameter_stride;
  }

  GroupSize size_;
  std::size_t parameter_count_;
  DeviceArena arena_;
  Memory memory_;
  std::vector<LayerPass> layers_;
  std::vector<MemberPass> uploads_;  ///< Held for as long as an upload may last.
  std::vector<float> downloaded_losses_;
  Stream stream_;  // After those, so that work ends before its memory goes.
  std::unique_ptr<Products> products_;

  Stream::Graph graph_;  ///< Of a full step.
  int graph_members_ = 0;
  std::vector<kernels::CompensatedSum> sums_;
};

/// Downloads `count` values. -0 becomes 0, as on every backend.
void read_array(const Stream& stream, const float* from, std::size_t count, float* to);

}  // namespace mlpfleet::backends::gpu
