#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "bench/throughput/benchmark.hpp"
#include "tool/commands/backend_choice.hpp"
#include "tool/commands/columns.hpp"
#include "tool/commands/commands.hpp"
#include "tool/commands/progress.hpp"

namespace mlpfleet::bench {
namespace {

std::string figure(const std::optional<double>& value, double scale, int decimals,
                   const char* unit) {
  return value ? fmt::format("{:.{}f}{}", *value * scale, decimals, unit) : "-";
}

/// Rows of one workload come together, whichever machine they are from.
void print_measurements(std::vector<Measurement> rows) {
  std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
    return std::tie(a.workload, a.layers, a.batch) < std::tie(b.workload, b.layers, b.batch);
  });
  std::vector<std::string> machines;
  std::vector<tool::TextRow> table{{"workload", "layers", "batch", "backend", "on", "epochs",
                                    "us/step", "spread", "steps/s", "GFLOP/s", "of peak",
                                    "vs baseline"}};
  for (const Measurement& row : rows) {
    const std::string machine = fmt::format("{}; threads: {}, networks at once: {}", row.hardware,
                                            row.threads, row.networks);
    const auto number = std::find(machines.begin(), machines.end(), machine) - machines.begin();
    if (number == std::ssize(machines)) machines.push_back(machine);
    table.push_back({row.workload + (row.skipping ? ", skipping" : ""), describe_layers(row.layers),
                     std::to_string(row.batch), row.backend, fmt::format("[{}]", number + 1),
                     figure(row.epochs, 1, 0, ""), figure(row.us_per_step, 1, 2, ""),
                     figure(row.spread, 100, 0, "%"), figure(1 / row.us_per_step, 1e6, 0, ""),
                     figure(row.gflops, 1, 1, ""), figure(row.share_of_peak, 100, 0, "%"),
                     figure(row.ratio_to_baseline, 1, 2, "x")});
  }
  tool::print_columns(table);
  fmt::print("\n");
  for (std::size_t i = 0; i < machines.size(); ++i) fmt::print("[{}] {}\n", i + 1, machines[i]);
}

class BenchCommand final : public tool::Command {
 public:
  std::vector<tool::Option> options() override {
    return choice_.after(
        {{"FILES", &files_, "Earlier --json output, to show as one table instead of timing"},
         {"--layers", tool::CommaList<int>{&layers_},
          "Widths from inputs to classes; by default the thesis's six"},
         {"--batch", &batch_, "Samples in a step"},
         {"--samples", &samples_, "Of a whole training; 0 times dense steps only"},
         {"--networks", &networks_, "Trained at once; by default enough to fill the hardware"},
         {"--effort", &effort_, "Scales the time that each measurement may take"},
         {"--json", &json_, "Print JSON instead of a table"}});
  }

  void run(std::stop_token stop) override {
    std::vector<Measurement> rows;
    for (const std::string& file : files_) {
      for (Measurement& row : read_measurements(file)) rows.push_back(std::move(row));
    }
    if (files_.empty()) {
      const BenchmarkPlan checked = plan();
      static_cast<void>(choice_.make());  // For what it says of a GPU that is passed over.
      tool::ProgressBar progress("bench");
      rows = run_benchmark(checked, stop, [&](double done) { progress.update(done); });
    }
    if (stop.stop_requested()) return;
    json_ ? fmt::print("{}", to_json(rows)) : print_measurements(std::move(rows));
  }

 private:
  [[nodiscard]] BenchmarkPlan plan() const {
    constexpr std::size_t kUsualSamples = 16'384;
    constexpr double kMaxValues = 1e9;
    if (networks_ < 0 || networks_ > 100'000)
      throw InvalidInput("--networks must be from 1 to 100000");
    if (!(effort_ > 0 && effort_ <= 1000))
      throw InvalidInput("--effort must be above 0 and at most 1000");
    if (samples_.value_or(0) < 0) throw InvalidInput("--samples must not be negative");
    check(TrainingSettings{.batch_size = batch_});
    std::vector<Workload> workloads = thesis_workloads();
    if (!layers_.empty()) workloads = {{layers_, batch_, kUsualSamples}};
    for (Workload& workload : workloads) {
      check(Shape{workload.layers});
      workload.batch = batch_;
      if (samples_) workload.samples = *samples_;
      const std::size_t most = std::max<std::size_t>(workload.samples, batch_);
      if (static_cast<double>(most) * workload.layers.front() > kMaxValues) {
        throw InvalidInput("--samples or --batch times the inputs must be at most 1000000000");
      }
    }
    return {workloads, choice_.name, choice_.options(), networks_, effort_};
  }

  tool::BackendChoice choice_{.name = ""};
  std::vector<std::string> files_;
  std::vector<int> layers_;
  int batch_ = 128;
  std::optional<long> samples_;
  int networks_ = 0;
  double effort_ = 1;
  bool json_ = false;
};

}  // namespace

}  // namespace mlpfleet::bench

std::unique_ptr<mlpfleet::tool::Command> mlpfleet::tool::make_bench_command() {
  return std::make_unique<bench::BenchCommand>();
}
