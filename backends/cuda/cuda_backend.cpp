#include "backends/cuda/cuda_backend.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "backends/checks.hpp"
#include "backends/cpu/cpu_backend.hpp"
#include "backends/cuda/crossover.hpp"
#include "backends/cuda/fleet_queue.hpp"
#include "backends/cuda/setup.hpp"
#include "support/parallel.hpp"

#if defined(MLPFLEET_HAS_CUBLAS)
#include "backends/cuda/cublas_library.hpp"
#endif

namespace mlpfleet::backends::gpu {
namespace {

std::shared_ptr<const Card> open_card(int index) {
  static std::mutex mutex;
  static std::set<std::string> passed;
  auto card = std::make_shared<const Card>(index);
  const std::lock_guard lock(mutex);
  if (!passed.contains(card->title())) self_test(card);
  passed.insert(card->title());
  return card;
}

std::vector<std::shared_ptr<const Card>> open_cards(const std::vector<int>& devices) try {
  const int count = card_count();
  std::vector<std::shared_ptr<const Card>> cards;
  for (const int index : devices) {
    const std::string title = "CUDA device " + std::to_string(index);
    if (index < 0 || index >= count) {
      throw InvalidInput("there is no " + title + "; the devices are 0 to " +
                         std::to_string(count - 1));
    }
    if (std::count(devices.begin(), devices.end(), index) > 1) {
      throw InvalidInput(title + " is named twice");
    }
    cards.push_back(open_card(index));
  }
  std::string failures;
  for (int index = 0; cards.empty() && index < count; ++index) {
    try {
      cards.push_back(open_card(index));
    } catch (const std::runtime_error& error) {
      failures += (failures.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  if (cards.empty()) throw InvalidInput(failures);
  return cards;
} catch (const std::runtime_error& error) {
  throw InvalidInput(error.what());
}

/// In GFLOP/s. The launches grow until their own cost no longer shows.
double peak_of(const Card& card) {
  using Kernel = kernels::gpu::MultiplyAdds;
  const CurrentCard current(card.index());
  const Stream stream(card);
  const int blocks = 4 * card.properties().multiProcessorCount;
  stream.launch(Kernel{{}, 1, 0.5F, nullptr}, blocks);  // Loads the kernel.
  stream.wait();
  for (int rounds = 1;; rounds *= 2) {
    const auto start = std::chrono::steady_clock::now();
    stream.launch(Kernel{{}, rounds, 0.5F, nullptr}, blocks);
    stream.wait();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (took.count() < 0.05) continue;
    return 2e-9 * Kernel::kPerRound * Kernel::kThreads * blocks * rounds / took.count();
  }
}

class CudaBackend final : public Backend {
 public:
  /// `library` names the products of a baseline, and is empty for our own.
  CudaBackend(Setup setup, std::string library)
      : setup_(std::move(setup)),
        library_(std::move(library)),
        host_(make_cpu_backend(fastest_instruction_set(), setup_.options)),
        operations_(make_device_operations(setup_)) {}

  [[nodiscard]] std::string name() const override { return library_.empty() ? "cuda" : "cublas"; }
  [[nodiscard]] int threads() const override { return setup_.options.threads; }

  [[nodiscard]] std::string description() const override {
    std::string text;
    for (const auto& card : setup_.cards) {
      const int kib = shared_bytes_per_block(*card, setup_.tuning, 1) / 1024;
      text += (text.empty() ? "" : "; ") + card->title() + ", " +
              std::to_string(card->properties().multiProcessorCount) + " multiprocessors, " +
              (library_.empty() ? std::to_string(kib) + " KiB of shared memory" : library_);
    }
    return setup_.tuning.shares_with_cpu ? text + "; the CPU for small work" : text;
  }

  [[nodiscard]] double measure_peak() const override {
    double sum = 0;
    for (const auto& card : setup_.cards) sum += peak_of(*card);
    return sum;
  }

  void fit(Fleet& fleet, std::stop_token stop) const override {
    require_first_process();
    setup_.tuning.shares_with_cpu ? fit_where_faster(setup_, *host_, fleet, stop)
                                  : fit_on_cards(setup_, fleet, stop);
  }

  [[nodiscard]] std::unique_ptr<Predictor> predictor(
      const Shape& shape, std::span<const float> parameters) const override {
    check_network(shape, parameters);
    // Inside a fleet's callback the cards are busy, and the CPU gives the same bits.
    if (support::is_worker_thread() ||
        (setup_.tuning.shares_with_cpu && predicts_faster_on_cpu(shape)))
      return host_->predictor(shape, parameters);
    return make_device_trainer(setup_, shape, parameters, {.batch_size = 0});
  }

  [[nodiscard]] std::unique_ptr<Trainer> trainer(const Shape& shape,
                                                 std::span<const float> parameters,
                                                 const TrainingSettings& settings) const override {
    check_trainer(shape, parameters, settings);
    return make_device_trainer(setup_, shape, parameters, settings);
  }

  [[nodiscard]] const Operations& operations() const override {
    if (!library_.empty()) throw InvalidInput("the cublas baseline has no single operations");
    return *operations_;
  }

 private:
  Setup setup_;
  std::string library_;
  std::unique_ptr<Backend> host_;
  std::unique_ptr<Operations> operations_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const BackendOptions& options, const Tuning& tuning) {
  return std::make_unique<CudaBackend>(
      Setup{open_cards(options.devices), options, tuning, own_products(tuning.tile_rows)}, "");
}

#if defined(MLPFLEET_HAS_CUBLAS)
std::unique_ptr<Backend> make_cublas_backend(const BackendOptions& options) {
  Setup setup{open_cards(options.devices), options, {.path = Path::wide}, cublas_products()};
  if (!cublas().failure.empty()) throw InvalidInput(cublas().failure);
  return std::make_unique<CudaBackend>(std::move(setup), cublas().description);
}
#endif

}  // namespace mlpfleet::backends::gpu
