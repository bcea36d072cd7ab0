#include "backends/cuda/fleet_queue.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "backends/cuda/device_data.hpp"
#include "backends/jobs.hpp"

namespace mlpfleet::backends::gpu {
namespace {

using kernels::gpu::FleetJob;
using kernels::gpu::FleetLaunch;
using kernels::gpu::FleetTicket;
using kernels::gpu::kStrip;
using kernels::gpu::Level;

/// All but the device's addresses.
FleetJob describe(const Job& job) {
  const std::vector<int>& widths = job.shape.widths;
  FleetJob described{};
  described.plan = plan_of(job);
  described.layers = job.shape.layers();
  described.units = std::accumulate(widths.begin(), widths.end(), described.layers + 1);
  described.widest = *std::max_element(widths.begin() + 1, widths.end());
  described.row_stride = kernels::round_up(largest_batch(job), kStrip) + 4;
  described.layout =
      kernels::gpu::fleet_layout(described.layers, described.units, described.widest);
  return described;
}

FleetJob lay_out(DeviceArena& arena, const Job& job) {
  FleetJob placed = describe(job);
  std::vector<Level> levels;
  for (int index = 0, units = 0; index <= placed.layers; ++index) {
    levels.push_back(
        {job.shape.widths[index], static_cast<int>(job.shape.weight_offset(index)), units});
    units += levels.back().width + 1;
  }
  const std::size_t count = job.parameters.size();
  placed.head = head_on_device(arena, job.shape);
  placed.levels = arena.copy_of(levels.data(), levels.size());
  placed.training = copy_to_device(arena, job.shape, job.training);
  placed.validation = copy_to_device(arena, job.shape, job.validation);
  placed.parameters = {arena.make<float>(count), arena.make<float>(count),
                       arena.make<float>(count)};
  placed.kept = arena.copy_of(job.parameters.data(), count);
  placed.rows = arena.make<float>(std::size_t{1} * placed.units * placed.row_stride);
  placed.history = arena.make<EpochLoss>(job.settings.max_epochs);
  return placed;
}

/// The shared memory with which a job can keep `rows` of activations on chip, or all that it has.
int shared_bytes_for(const FleetJob& job, int rows) {
  return job.layout.rows +
         (std::min(rows, job.units) + 1) * job.row_stride * static_cast<int>(sizeof(float));
}

}  // namespace

SharedPlans::SharedPlans(const Card& card, const Tuning& tuning) {
  const cudaDeviceProp& properties = card.properties();
  const auto reserved = static_cast<int>(properties.reservedSharedMemPerBlock);
  alone = static_cast<int>(properties.sharedMemPerBlockOptin);
  if (tuning.shared_kib > 0) alone = std::min(alone, tuning.shared_kib * 1024);
  const int whole =
      std::min(static_cast<int>(properties.sharedMemPerMultiprocessor), alone + reserved);
  paired = whole / FleetLaunch::kBlocksPerSm - reserved;
}

bool suits_fleet_kernel(const Job& job, std::size_t jobs, const Card& card, const Tuning& tuning) {
  constexpr int kMostWidth = 256;
  constexpr int kMostBatch = 2048;
  const std::vector<int>& widths = job.shape.widths;
  if (tuning.path == Path::wide || largest_batch(job) > kMostBatch ||
      *std::max_element(widths.begin() + 1, widths.end()) > kMostWidth) {
    return false;
  }
  const FleetJob described = describe(job);
  if (described.units > std::numeric_limits<std::uint16_t>::max() ||
      described.layout.rows > SharedPlans(card, tuning).alone) {
    return false;
  }
  if (tuning.path == Path::fleet) return true;

  // One block cannot pause within a step, the catching up of a backlog, or a pass over the
  // validation data. In multiply-adds, these limits keep each far below a display watchdog's.
  constexpr double kLatencyOfALayer = 2048;
  const double per_sample =
      static_cast<double>(job.parameters.size()) + kLatencyOfALayer * described.layers;
  if (per_sample * described.row_stride > 0x1p29 ||
      per_sample * static_cast<double>(job.validation.size) > 0x1p34) {
    return false;
  }
  // A few networks are better spread over the card, unless their layers are too small to repay a
  // launch each.
  constexpr double kSmallLayerFlops = 4e6;
  return 4 * jobs >= static_cast<std::size_t>(card.properties().multiProcessorCount) ||
         dense_step_flops(job.shape, largest_batch(job)) <= kSmallLayerFlops * described.layers;
}

ResidentJob::ResidentJob(const Card& card, Job job, const BackendOptions& options)
    : card_(card), job_(std::move(job)), arena_(&card) {
  const CurrentCard current(card.index());
  description_ = lay_out(arena_, job_);
  description_.skip_dead_units = options.skip_dead_units;
  description_.defer_dormant_weights =
      options.defer_dormant_weights && kernels::Penalty::kStepsCanWait;
  on_device_ = arena_.copy_of(&description_, 1);  // Its wait readies the other arrays too.
}

std::size_t ResidentJob::bytes_for(const Job& job) {
  DeviceArena counter;
  lay_out(counter, job);
  counter.make<FleetJob>(1);
  return counter.bytes();
}

FitResult ResidentJob::result() const {
  const CurrentCard current(card_.index());
  const Stream& stream = card_.transfers();
  const kernels::Progress progress = stream.downloaded(on_device_, 1).front().state.progress;
  return result_of(progress, stream.downloaded(description_.kept, job_.parameters.size()),
                   stream.downloaded(description_.history, progress.epochs));
}

FleetQueue::FleetQueue(const Card& card, const Tuning& tuning, int capacity)
    : card_(card),
      tuning_(tuning),
      arena_(&card),
      tickets_(arena_.make<FleetTicket>(capacity)),
      taken_(arena_.make<int>(1)),
      stream_(card) {
  card.transfers().wait();
}

int FleetQueue::blocks_on(const Card& card) {
  return FleetLaunch::kBlocksPerSm * card.properties().multiProcessorCount;
}

/// A thinned network mostly waits for memory and barriers, so two blocks share a multiprocessor
/// whenever there are jobs for them, and half of its memory still holds two thinned levels.
int FleetQueue::shared_bytes() const {
  constexpr int kRowsOfThinnedLevels = 48;
  int least = 0;
  int most = 0;
  for (const auto& job : jobs_) {
    least = std::max(least, shared_bytes_for(job->description_, kRowsOfThinnedLevels));
    most = std::max(most, shared_bytes_for(job->description_, job->description_.units));
  }
  const SharedPlans plans(card_, tuning_);
  const bool pairs =
      std::ssize(jobs_) > card_.properties().multiProcessorCount && least <= plans.paired;
  return std::min(most, pairs ? plans.paired : plans.alone);  // The L1 cache gets the rest.
}

FleetQueue::Jobs FleetQueue::advance(bool more_will_come,
                                     const std::function<void(const Job&, int)>& report) {
  std::vector<FleetTicket> tickets;
  for (const auto& job : jobs_) tickets.push_back({job->on_device_, job->epochs_, 0});
  const int count = static_cast<int>(tickets.size());
  const int none = 0;
  stream_.start_upload(tickets_, tickets.data(), count);
  stream_.upload(taken_, &none);

  // Blocks that had to wait for a multiprocessor would each add a launch's length.
  const int shared = shared_bytes();
  int per_multiprocessor = 0;
  card_.check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                  &per_multiprocessor,
                  reinterpret_cast<const void*>(kernels::gpu::kernel_for<FleetLaunch>()),
                  FleetLaunch::kThreads, shared),
              "plan a launch");
  if (tuning_.shared_kib > 0 && shared > SharedPlans(card_, tuning_).paired) per_multiprocessor = 1;
  const int room = tuning_.blocks > 0 ? tuning_.blocks
                                      : per_multiprocessor * card_.properties().multiProcessorCount;
  const auto length = tuning_.launch_length / (more_will_come && count < room ? 20 : 1);
  stream_.launch(
      FleetLaunch{tickets_, count, taken_, shared, static_cast<std::uint64_t>(length.count())},
      std::min(count, room), shared);

  for (const auto& job : jobs_) {
    if (std::exchange(job->epochs_reported_, job->epochs_) != job->epochs_) {
      report(job->job(), job->epochs_);
    }
  }
  stream_.sleep();
  stream_.download(tickets.data(), tickets_, count);

  Jobs finished;
  Jobs running;
  for (int index = 0; index < count; ++index) {
    jobs_[index]->epochs_ = tickets[index].epochs;
    (tickets[index].finished != 0 ? finished : running).push_back(jobs_[index]);
  }
  jobs_ = std::move(running);
  return finished;
}

}  // namespace mlpfleet::backends::gpu
