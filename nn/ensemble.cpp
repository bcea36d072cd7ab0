// Each *setting* is trained once for each fold, which that member holds out. The held-out
// predictions then choose the settings whose members are averaged.

#include "nn/ensemble.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "kernels/random.hpp"
#include "mlpfleet/failure.hpp"
#include "nn/held_out.hpp"
#include "nn/longest_first.hpp"
#include "nn/preparation.hpp"
#include "nn/ramps.hpp"
#include "nn/verdict.hpp"

namespace mlpfleet {

TrainOptions ensemble_options() {
  return {.hidden = {kEnsembleHidden.begin(), kEnsembleHidden.end()},
          .training = kEnsembleSettings,
          .ensemble = true};
}

namespace nn {
namespace {

/// By setting. Precise data wants a light penalty, and noisy data or idle columns a heavy one.
constexpr std::array kPenaltyFactors = {0.1F, 1.5F};

/// The members' data. After the last fold come all but the last again, so that the rows which a
/// member trains on lie side by side, and all members share one copy.
class FoldedData {
 public:
  FoldedData(const Job& all, std::vector<std::size_t> starts, std::span<const Ramp> ramps)
      : shape_(all.shape), starts_(std::move(starts)) {
    const DataView& data = all.training;
    const std::size_t width = std::exchange(shape_.widths.front(), static_cast<int>(ramps.size()));
    const std::size_t rows = data.size + starts_[folds() - 1];
    inputs_.resize(rows * ramps.size());
    apply_ramps(ramps, {data.inputs, data.size * width}, width, inputs_.data());
    std::copy_n(inputs_.data(), (rows - data.size) * ramps.size(),
                &inputs_[data.size * ramps.size()]);
    const auto wrapped = [&](auto& copy, const auto* values, std::size_t columns) {
      for (std::size_t at = 0; values != nullptr && at < rows * columns; ++at)
        copy.push_back(values[at % (data.size * columns)]);
      return values == nullptr ? nullptr : copy.data();
    };
    view_ = {rows, inputs_.data(), wrapped(labels_, data.labels, 1),
             wrapped(targets_, data.targets, shape_.targets()), wrapped(weights_, data.weights, 1)};
  }
  FoldedData(const FoldedData&) = delete;
  FoldedData& operator=(const FoldedData&) = delete;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t folds() const { return starts_.size() - 1; }
  [[nodiscard]] DataView all() const { return slice(shape_, view_, 0, starts_.back()); }
  [[nodiscard]] DataView held_out(std::size_t fold) const {
    return slice(shape_, view_, starts_[fold], starts_[fold + 1] - starts_[fold]);
  }
  [[nodiscard]] DataView all_but(std::size_t fold) const {
    return slice(shape_, view_, starts_[fold + 1], starts_.back() - held_out(fold).size);
  }

 private:
  Shape shape_;
  std::vector<std::size_t> starts_;
  std::vector<float> inputs_;
  std::vector<std::int32_t> labels_;
  std::vector<float> targets_;
  std::vector<float> weights_;
  DataView view_;
};

/// Member m has setting m / folds, and holds out fold m % folds.
class MemberFleet final : public LongestFirst {
 public:
  MemberFleet(const Backend& backend, const FoldedData& data, const Job& pattern,
              Initialisation initialisation, const std::function<void(int)>& on_progress)
      : LongestFirst(std::vector<double>(kPenaltyFactors.size() * data.folds())),
        backend_(backend),
        data_(data),
        pattern_(pattern),
        initialisation_(initialisation),
        on_progress_(on_progress),
        epochs_(size()),
        fits_(size()) {}

  void progress(const Job& job, int epochs_done) override {
    const int added = epochs_done - epochs_[job.id].exchange(epochs_done);
    on_progress_((all_epochs_ += added) / static_cast<int>(size()));
  }
  void finish(const Job& job, FitResult fit) override {
    // A small fold may well be unlike the rest.
    judge(backend_, job, fit, true);
    fits_[job.id] = std::move(fit);
  }
  [[nodiscard]] std::vector<FitResult> take_fits() { return std::move(fits_); }

 private:
  Job make_job(std::size_t member) override {
    const std::size_t fold = member % data_.folds();
    const std::uint64_t seed = kernels::random_bits(pattern_.seed, member);
    Network network = initialise(data_.shape(), kernels::random_bits(seed, 0), initialisation_);
    if (const DataView all = data_.all(); !network.shape.is_classifier()) {
      silence_constant_responses(std::span(all.targets, all.size * network.shape.targets()),
                                 network);
    }
    Job job{.shape = data_.shape(),
            .parameters = std::move(network.parameters),
            .training = data_.all_but(fold),
            .validation = data_.held_out(fold),
            .settings = pattern_.settings,
            .seed = kernels::random_bits(seed, 1)};
    job.settings.l1 *= kPenaltyFactors[member / data_.folds()];
    return job;
  }

  const Backend& backend_;
  const FoldedData& data_;
  const Job& pattern_;
  Initialisation initialisation_;
  const std::function<void(int)>& on_progress_;
  std::vector<std::atomic<int>> epochs_;
  std::atomic<int> all_epochs_ = 0;
  std::vector<FitResult> fits_;
};

struct Team {
  std::vector<std::size_t> members;
  Evaluation held_out;
};

/// The members of the settings that have a bit in `settings`; nothing if one of them diverged.
std::optional<Team> team_of(unsigned settings, const Backend& backend, const FoldedData& data,
                            std::span<const FitResult> fits) {
  Team team{{}, Evaluation(data.shape())};
  for (std::size_t fold = 0; fold < data.folds(); ++fold) {
    std::vector<std::span<const float>> networks;
    for (std::size_t member = fold; member < fits.size(); member += data.folds()) {
      if ((settings >> (member / data.folds()) & 1) == 0) continue;
      if (fits[member].stop_reason == StopReason::diverged) return std::nullopt;
      team.members.push_back(member);
      networks.emplace_back(fits[member].parameters);
    }
    evaluate_mean(backend, data.shape(), networks, data.held_out(fold), team.held_out);
  }
  return team;
}

std::optional<Team> best_team(const Backend& backend, const FoldedData& data,
                              std::span<const FitResult> fits) {
  std::optional<Team> best;
  for (unsigned settings = (1U << kPenaltyFactors.size()) - 1; settings > 0; --settings) {
    std::optional<Team> team = team_of(settings, backend, data, fits);
    if (team && (!best || team->held_out.loss() < best->held_out.loss())) best = std::move(team);
  }
  return best;
}

}  // namespace

void train_ensemble(const Backend& backend, const TrainTask& task,
                    std::span<const double> least_scales, TrainResult& result,
                    const std::stop_token& stop, const std::function<void(int)>& progress) {
  Model& model = result.model;
  std::vector<std::size_t> starts;
  Job pattern = prepare_folds(task, model, least_scales, starts);
  const std::size_t width = pattern.shape.inputs();
  model.ramps = choose_ramps({pattern.training.inputs, pattern.training.size * width}, width);
  const FoldedData data(pattern, std::move(starts), model.ramps);
  pattern.data_owner.reset();

  MemberFleet fleet(backend, data, pattern, task.options.initialisation, progress);
  backend.fit(fleet, stop);
  if (stop.stop_requested()) return;
  std::vector<FitResult> fits = fleet.take_fits();
  const std::optional<Team> team = best_team(backend, data, fits);
  if (!team) {
    result.fit = *std::ranges::find(fits, StopReason::diverged, &FitResult::stop_reason);
    return;
  }

  bool collapsed = true;
  double training_loss = 0;
  for (const std::size_t member : team->members) {
    collapsed &= fits[member].collapsed;
    training_loss += fits[member].training_loss / static_cast<double>(team->members.size());
    std::vector<float>& place = member == team->members.front()
                                    ? model.network.parameters
                                    : model.other_members.emplace_back();
    place = std::exchange(fits[member].parameters, {});
  }
  model.network.shape = data.shape();
  result.fit = std::move(fits[team->members.front()]);
  result.fit.collapsed = collapsed;
  result.fit.training_loss = static_cast<float>(training_loss);
  result.fit.validation_loss = static_cast<float>(team->held_out.loss());
  result.training_rows = result.validation_rows = data.all().size;
  result.constant_validation_loss = constant_prediction_loss(data.shape(), data.all());
  result.validation_score = team->held_out.score();
}

}  // namespace nn
}  // namespace mlpfleet
