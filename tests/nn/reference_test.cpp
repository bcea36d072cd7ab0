// Answers that this project did not compute, on every backend that runs here.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numbers>

#include "mlpfleet/model_file.hpp"
#include "nn/model_files/safetensors.hpp"
#include "support/files.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

class Reference : public ::testing::TestWithParam<BackendStatus> {
 protected:
  void SetUp() override {
    if (!GetParam().usable) GTEST_SKIP() << GetParam().detail;
    backend = make_backend(GetParam().name);
  }

  std::unique_ptr<Backend> backend;
};

/// The network whose tensors' names start with `prefix`.
Network stored_network(const nn::TensorFile& trace, const std::string& prefix) {
  nn::TensorFile file{.metadata = {{"task", trace.metadata.at("task")}}};
  for (const auto& [name, tensor] : trace.tensors) {
    if (name.starts_with(prefix)) file.tensors[name.substr(prefix.size())] = tensor;
  }
  return decode_model(nn::encode_tensors(file)).network;
}

struct TraceData {
  std::vector<float> inputs;
  std::vector<std::int32_t> labels;
  std::vector<float> targets;
  DataView view;

  TraceData(const nn::TensorFile& trace, const std::string& part)
      : inputs(trace.tensors.at(part + ".x").floats()) {
    const nn::Tensor& y = trace.tensors.at(part + ".y");
    view = {y.shape[0], inputs.data()};
    if (y.dtype == "I32") {
      view.labels = (labels = y.integers()).data();
    } else {
      view.targets = (targets = y.floats()).data();
    }
  }
};

TEST_P(Reference, ReproducesTheKerasTraces) {
  for (const std::string name : {"deep_binary", "ragged_multiclass", "regression"}) {
    SCOPED_TRACE(name);
    const std::string bytes = support::read_file(
        MLPFLEET_SOURCE_DIR "/tests/fixtures/keras/" + name + ".safetensors", kMaxModelFileBytes);
    const nn::TensorFile trace = nn::decode_tensors(bytes);
    const Network initial = stored_network(trace, "initial.");
    const TraceData training(trace, "train");
    const TraceData validation(trace, "validation");
    const FitResult result = fit(
        *backend, Job{.shape = initial.shape,
                      .parameters = initial.parameters,
                      .training = training.view,
                      .validation = validation.view,
                      .settings = {.learning_rate = std::stof(trace.metadata.at("learning_rate")),
                                   .l1 = std::stof(trace.metadata.at("l1")),
                                   .batch_size = std::stoi(trace.metadata.at("batch_size")),
                                   .reshuffle = false,
                                   .max_epochs = std::stoi(trace.metadata.at("epochs")),
                                   .keep = Keep::last_epoch}});

    std::vector<float> losses;
    for (const EpochLoss& epoch : result.history)
      losses.push_back(epoch.validation + epoch.penalty);
    const auto near = [](const std::vector<float>& expected) {
      return ::testing::Pointwise(::testing::FloatNear(1e-5F), expected);
    };
    EXPECT_THAT(result.parameters, near(stored_network(trace, "final.").parameters));
    EXPECT_THAT(losses, near(trace.tensors.at("validation_loss").floats()));
  }
}

std::vector<double> true_probabilities(const std::string& scenario, double x) {
  const double angle = 2 * std::numbers::pi * x;
  if (scenario == "A2") return {(1 + std::sin(angle)) / 2, (1 - std::sin(angle)) / 2};
  if (scenario == "A3") return {(1 + std::cos(angle)) / 3, (1 - std::cos(angle)) / 3, 1.0 / 3};
  return {2 * x / 3, 2 * (1 - x) / 3, 1.0 / 3};
}

// The figures are Otten's (2021), whose KL clips both probabilities at 1e-7.
TEST_P(Reference, ThePublishedNetworksGiveTheirPublishedKl) {
  const char* const reference = std::getenv("MLPFLEET_REFERENCE_DIR");
  if (reference == nullptr) GTEST_SKIP() << "MLPFLEET_REFERENCE_DIR is not set";
  const std::filesystem::path folder = std::filesystem::path(reference) / "published";
  std::ifstream column(folder / "test_inputs_A.csv");
  column.ignore(100, '\n');
  const std::vector<float> inputs(std::istream_iterator<float>(column), {});
  ASSERT_EQ(inputs.size(), 100'000);

  const std::map<std::string, double> published = {{"A2_4096", 0.00462907},
                                                   {"A2_131072", 0.00265311},
                                                   {"A3_16384", 0.00269776},
                                                   {"A4_65536", 0.00297492}};
  for (const auto& [name, kl] : published) {
    const auto predicted = predict(*backend, load_model(folder / (name + ".safetensors")), inputs);
    const std::string scenario = name.substr(0, 2);
    const double* estimate = predicted.data();
    double sum = 0;
    for (const float x : inputs) {
      for (const double truth : true_probabilities(scenario, x)) {
        sum +=
            std::max(truth, 1e-7) * std::log(std::max(truth, 1e-7) / std::max(*estimate++, 1e-7));
      }
    }
    EXPECT_NEAR(sum / inputs.size(), kl, 1e-6) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, Reference, ::testing::ValuesIn(list_backends()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace mlpfleet::test
