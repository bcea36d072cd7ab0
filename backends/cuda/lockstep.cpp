#include "backends/cuda/lockstep.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "backends/cuda/device_data.hpp"
#include "backends/cuda/group.hpp"
#include "backends/host/flush_denormals.hpp"
#include "backends/jobs.hpp"

namespace mlpfleet::backends::gpu {
namespace {

struct Member {
  Job job;
  DataView training;
  DataView validation;
  kernels::Progress progress = {};
  std::vector<EpochLoss> history = {};
  std::optional<FitResult> result = {};
};

GroupSize group_size(const Job& job, std::size_t members) {
  return {job.shape, static_cast<int>(members), largest_batch(job),
          std::max(job.training.size, job.validation.size)};
}

FitResult finish_member(Group& group, int index, Member& member) {
  if (member.progress.kept_epoch > 0) group.restore(index);
  const float loss_sum = group.loss_sums(index, {&member.training, 1}).front();
  kernels::end_training(plan_of(member.job), loss_sum / static_cast<float>(member.training.size),
                        member.progress);
  std::vector<float> parameters(member.job.parameters.size());
  read_array(group.stream(), group.array(index, Array::parameters), parameters.size(),
             parameters.data());
  return result_of(member.progress, std::move(parameters), std::move(member.history));
}

/// Gives the members that finish with this epoch their results. Returns early on a stop request.
void run_epoch(Group& group, std::vector<Member>& members, const std::stop_token& stop) {
  const FlushDenormals mode;
  const int count = static_cast<int>(members.size());
  const Member& first = members.front();
  const auto has_steps = [&] { return first.progress.position < first.training.size; };
  while (has_steps()) {
    if (stop.stop_requested()) return;
    std::vector<MemberPass> passes;
    for (int left = group.passes_per_call(count, largest_batch(first.job)); left > 0 && has_steps();
         --left) {
      for (Member& member : members)
        passes.push_back(
            {member.training, kernels::next_step(plan_of(member.job), member.progress)});
    }
    group.take_steps(passes, count);
  }

  const std::vector<float> penalties = group.penalty_sums(count);
  std::vector<float> training_sums;
  for (int index = 0; index < count; ++index) training_sums.push_back(group.take_loss_sum(index));
  std::vector<DataView> validation;
  for (const Member& member : members) validation.push_back(member.validation);
  const std::vector<float> validation_sums = group.loss_sums(0, validation);

  for (int index = 0; index < count; ++index) {
    Member& member = members[index];
    const float mean_validation = validation_sums[index] / static_cast<float>(std::max<std::size_t>(
                                                               member.validation.size, 1));
    const EpochLoss& loss = member.history.emplace_back(kernels::epoch_loss(
        plan_of(member.job), training_sums[index], mean_validation, penalties[index]));
    if (kernels::end_epoch(member.job.settings, loss, member.progress)) group.save(index);
    if (member.progress.stop_reason != StopReason::running) {
      member.result = finish_member(group, index, member);
    }
  }
}

}  // namespace

bool keep_step(const Job& one, const Job& other) {
  return one.shape == other.shape && largest_batch(one) == largest_batch(other) &&
         one.training.size == other.training.size && one.validation.size == other.validation.size;
}

std::size_t bytes_in_lockstep(const Job& job) {
  DeviceArena counter;
  copy_to_device(counter, job.shape, job.training);
  copy_to_device(counter, job.shape, job.validation);
  return counter.bytes() + Group::bytes_for(group_size(job, 1));
}

void train_in_lockstep(const Card& card, const ProductsMaker& make_products, std::vector<Job> jobs,
                       const LockstepEvents& events, const std::stop_token& stop) {
  DeviceArena data(&card);
  Group group(card, group_size(jobs.front(), jobs.size()), make_products);
  std::vector<Member> members;
  for (Job& job : jobs) {
    group.load(static_cast<int>(members.size()), job.parameters);
    const DataView training = copy_to_device(data, job.shape, job.training);
    const DataView validation = copy_to_device(data, job.shape, job.validation);
    members.push_back({std::move(job), training, validation});
  }
  card.transfers().wait();

  while (!members.empty() && !stop.stop_requested()) {
    run_epoch(group, members, stop);
    for (int index = static_cast<int>(members.size()) - 1; index >= 0; --index) {
      Member& member = members[index];
      if (!member.result) {
        events.progress(member.job, member.progress.epochs);
        continue;
      }
      events.finished(std::move(member.job), std::move(*member.result));
      if (const int last = static_cast<int>(members.size()) - 1; index != last) {
        group.move(last, index);
        member = std::move(members.back());
      }
      members.pop_back();
    }
  }
}

}  // namespace mlpfleet::backends::gpu
