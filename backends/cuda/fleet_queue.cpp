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
using kernels::gpu::kStripsPerBlock;
using kernels::gpu::Level;
using kernels::gpu::level_floats;
using kernels::gpu::PackedLayer;

/// All but the device's addresses.
FleetJob describe(const Job& job) {
  const std::vector<int>& widths = job.shape.widths;
  FleetJob described{};
  described.plan = plan_of(job);
  described.layers = job.shape.layers();
  described.units = std::accumulate(widths.begin(), widths.end(), 0);
  described.strips = kernels::divide_up(largest_batch(job), kStrip);
  described.layout = kernels::gpu::fleet_layout(described.layers, described.units, widths.front(),
                                                described.strips);
  return described;
}

FleetJob lay_out(DeviceArena& arena, const Job& job) {
  FleetJob placed = describe(job);
  const std::vector<int>& widths = job.shape.widths;
  std::vector<Level> levels;
  int packed = 0;
  for (int index = 0, units = 0; index <= placed.layers; units += widths[index++]) {
    Level& level = levels.emplace_back();
    level.active = level.width = widths[index];
    level.octets = kernels::gpu::Divisor::of(kernels::divide_up(level.width, 8));
    level.packed = packed;
    level.peaks = placed.layout.highest / static_cast<int>(sizeof(float)) + units;
    level.units = units;
    level.parameters = static_cast<int>(job.shape.weight_offset(index));
    if (index < placed.layers) packed += PackedLayer::most_floats(widths[index], widths[index + 1]);
  }
  int floats = packed;
  for (Level& level : levels) {
    level.scratch = floats;
    // Validation takes up to a block of samples at once, whatever the batch size. Its plan takes
    // several strips only if all levels but the first then fit on the chip.
    const int strips = std::max(2 * placed.strips, &level == levels.data() ? kStripsPerBlock : 0);
    floats += level_floats(level.width, strips);
  }
  const std::size_t count = job.parameters.size();
  placed.head = head_on_device(arena, job.shape);
  placed.levels = arena.copy_of(levels.data(), levels.size());
  placed.training = copy_to_device(arena, job.shape, job.training);
  placed.validation = copy_to_device(arena, job.shape, job.validation);
  placed.whole = {arena.zeros(count), arena.zeros(count), arena.zeros(count)};
  placed.memory = arena.zeros(floats);
  placed.first_moments = arena.zeros(packed);
  placed.second_moments = arena.zeros(packed);
  placed.kept = arena.copy_of(job.parameters.data(), count);
  placed.history = arena.make<EpochLoss>(job.settings.max_epochs);
  return placed;
}

/// The shared memory that a job should keep when others join it on a multiprocessor.
int ample_shared_bytes(const Job& job, const FleetJob& described) {
  const std::vector<int>& widths = job.shape.widths;
  const auto floats_of = [&](int units) { return level_floats(units, described.strips); };
  int stages[2] = {};
  int values = floats_of(widths.back());
  for (int layer = 0; layer < described.layers; ++layer) {
    const PackedLayer dense{widths[layer], widths[layer + 1], 0};
    stages[layer % 2] = std::max(stages[layer % 2], dense.staged_floats());
    values += floats_of(std::max(dense.inputs, dense.active));
  }
  values = std::min(values, 4 * floats_of(std::ranges::max(widths)));
  int floats = floats_of(widths.front()) + values + stages[0] + stages[1];

  // A step of so few multiply-adds mostly waits, and gains more from company than from room.
  constexpr std::size_t kSmallPass = 200'000;
  constexpr int kRoomForASmallPass = 8192;
  if (job.parameters.size() * described.strips * kStrip <= kSmallPass)
    floats = std::min(floats, kRoomForASmallPass);
  return described.layout.arena + floats * static_cast<int>(sizeof(float));
}

}  // namespace

int shared_bytes_per_block(const Card& card, const Tuning& tuning, int blocks) {
  const cudaDeviceProp& properties = card.properties();
  const auto reserved = static_cast<int>(properties.reservedSharedMemPerBlock);
  int alone = static_cast<int>(properties.sharedMemPerBlockOptin);
  if (tuning.shared_kib > 0) alone = std::min(alone, tuning.shared_kib * 1024);
  const int whole =
      std::min(static_cast<int>(properties.sharedMemPerMultiprocessor), alone + reserved);
  return whole / blocks - reserved;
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
  const int blocks = std::max(tuning.blocks_per_multiprocessor, 1);
  if (described.layout.arena > shared_bytes_per_block(card, tuning, blocks)) return false;
  if (tuning.path == Path::fleet) return true;

  // One block cannot pause within a step, the catching up of a backlog, or a pass over the
  // validation data. In multiply-adds, these limits keep each far below a display watchdog's.
  constexpr double kLatencyOfALayer = 2048;
  const double per_sample =
      static_cast<double>(job.parameters.size()) + kLatencyOfALayer * described.layers;
  if (per_sample * described.strips * kStrip > 0x1p29 ||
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
  ample_shared_bytes_ = ample_shared_bytes(job_, description_);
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
  return FleetLaunch::kMostBlocks * card.properties().multiProcessorCount;
}

/// Small networks cannot keep a multiprocessor busy, so several share one if there are jobs for
/// them.
int FleetQueue::blocks_per_multiprocessor() const {
  if (tuning_.blocks_per_multiprocessor > 0) return tuning_.blocks_per_multiprocessor;
  int ample = 0;
  for (const auto& job : jobs_) ample = std::max(ample, job->ample_shared_bytes_);
  int blocks = 1;
  while (blocks < FleetLaunch::kMostBlocks &&
         size() > blocks * card_.properties().multiProcessorCount &&
         ample <= shared_bytes_per_block(card_, tuning_, 2 * blocks)) {
    blocks *= 2;
  }
  return blocks;
}

FleetQueue::Jobs FleetQueue::advance(bool more_will_come,
                                     const std::function<void(const Job&, int)>& report) {
  std::vector<FleetTicket> tickets;
  for (const auto& job : jobs_) tickets.push_back({job->on_device_, job->epochs_, 0});
  const int count = static_cast<int>(tickets.size());
  const int none = 0;
  stream_.start_upload(tickets_, tickets.data(), count);
  stream_.upload(taken_, &none);

  const int per_multiprocessor = blocks_per_multiprocessor();
  const int shared = shared_bytes_per_block(card_, tuning_, per_multiprocessor);
  const int room = tuning_.blocks > 0 ? tuning_.blocks
                                      : per_multiprocessor * card_.properties().multiProcessorCount;
  const auto length = tuning_.launch_length / (more_will_come && count < room ? 20 : 1);
  stream_.launch(
      FleetLaunch{tickets_, count, taken_, shared, static_cast<std::uint64_t>(length.count())},
      std::min(count, room), shared, FleetLaunch::kThreads / per_multiprocessor);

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
