#include "bench/throughput/measurement.hpp"

#include <nlohmann/json.hpp>

#include "mlpfleet/error.hpp"
#include "support/files.hpp"

namespace mlpfleet::bench {
namespace {

using Json = nlohmann::ordered_json;

void for_each_field(auto& row, const auto& visit) {
  visit("workload", row.workload);
  visit("layers", row.layers);
  visit("batch", row.batch);
  visit("backend", row.backend);
  visit("hardware", row.hardware);
  visit("threads", row.threads);
  visit("networks", row.networks);
  visit("skipping", row.skipping);
  visit("epochs", row.epochs);
  visit("us_per_step", row.us_per_step);
  visit("spread", row.spread);
  visit("gflops", row.gflops);
  visit("share_of_peak", row.share_of_peak);
  visit("ratio_to_baseline", row.ratio_to_baseline);
}

Json written(const auto& value) { return value; }
Json written(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

void read_into(const Json& json, auto& value) { json.get_to(value); }
void read_into(const Json& json, std::optional<double>& value) {
  if (!json.is_null()) value = json.get<double>();
}

}  // namespace

std::string to_json(const std::vector<Measurement>& rows) {
  std::string text;
  for (const Measurement& row : rows) {
    Json object;
    for_each_field(row, [&](const char* key, const auto& value) { object[key] = written(value); });
    text += (text.empty() ? "\n  " : ",\n  ") + object.dump();
  }
  return "[" + text + "\n]\n";
}

std::vector<Measurement> read_measurements(const std::filesystem::path& path) {
  constexpr std::size_t kMaxBytes = 16 << 20;
  constexpr int kMaxDepth = 3;
  const auto refuse = [&](const std::string& cause) {
    throw InvalidInput(path.string() + " is not the output of `mlpfleet bench --json`: " + cause);
  };
  std::vector<Measurement> rows;
  try {
    const Json json =
        Json::parse(support::read_file(path, kMaxBytes), [&](int depth, auto, const Json&) {
          if (depth > kMaxDepth) refuse("it is nested too deeply");
          return true;
        });
    if (!json.is_array() || json.empty()) refuse("it holds no list of measurements");
    for (const Json& object : json) {
      for_each_field(rows.emplace_back(),
                     [&](const char* key, auto& value) { read_into(object.at(key), value); });
    }
  } catch (const Json::exception& error) {
    refuse(error.what());
  }
  return rows;
}

}  // namespace mlpfleet::bench
