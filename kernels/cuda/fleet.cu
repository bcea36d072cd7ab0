// The fleet kernel. A block takes a job from the queue and trains it until it ends, then takes the
// next. When the launch's time is up it pauses, and any block of a later launch can go on from
// there.

#include "kernels/cuda/fleet_engine.hpp"

namespace mlpfleet::kernels::gpu {

/// Starts with every unit active.
inline MLPFLEET_DEVICE_CALL void load_job(const FleetJob& source, int shared_size) {
  if (thread() == 0) {
    block().job = source;
    block().backlog = block().passes = 0;
    block().plan = kNoPlan;
    block().owes_dead_columns = block().has_advanced = block().is_paused = false;
    block().arena_floats = (shared_size - source.layout.arena) / static_cast<int>(sizeof(Quad)) * 4;
  }
  for (int index = thread(); index <= source.layers; index += threads())
    level(index) = source.levels[index];
  __syncthreads();

  for (int index = warp(); index <= job().layers; index += warps()) {
    for (int unit = lane(); unit < level(index).width; unit += kWarp) {
      order_of(level(index))[unit] = static_cast<std::uint16_t>(unit);
      steps_applied(level(index))[unit] = kActive;
      needed_in(level(index))[unit] = 0;
    }
  }
  __syncthreads();
  if (job().state.progress.clock.steps == 0) exchange_kept(false);
  move_layers(Move::pack, true);
}

/// Returns whether the job has finished.
MLPFLEET_DEVICE bool advance(const FleetLaunch& launch) {
  FleetEngine engine;
  FleetState& state = block().job.state;
  train(engine, job().plan, state.progress);
  const bool finished = !block().is_paused;
  if (!finished) make_whole();
  if (finished && state.progress.kept_epoch == 0) FleetEngine::save();
  if (thread() == 0) {
    FleetTicket& ticket = launch.tickets[block().ticket];
    ticket.job->state = state;
    ticket.epochs = state.progress.epochs;
    ticket.finished = finished ? 1 : 0;
  }
  return finished;
}

MLPFLEET_DEVICE void run(const FleetLaunch& launch) {
  if (thread() == 0) block().deadline = nanoseconds() + launch.nanoseconds;
  for (;;) {
    if (thread() == 0) block().ticket = atomicAdd(launch.taken, 1);
    __syncthreads();
    if (block().ticket >= launch.count) return;
    load_job(*launch.tickets[block().ticket].job, launch.shared_bytes);
    if (!advance(launch) || FleetEngine::agree(thread() == 0 && time_is_up())) return;
  }
}

template Kernel<FleetLaunch> kernel_for();

}  // namespace mlpfleet::kernels::gpu
