#pragma once

#include "mlpfleet/mlpfleet.h"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {

#define ASSERT_OK(call) ASSERT_EQ(call, MLPF_OK) << mlpf_last_error()
#define EXPECT_INVALID(call, words) EXPECT_THAT(invalid_input_message(call), HasSubstr(words))

inline std::string invalid_input_message(mlpf_status status) {
  return status == MLPF_INVALID_INPUT ? mlpf_last_error()
                                      : "(status " + std::to_string(status) + ")";
}

class CApi : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(mlpf_backend_create("portable", 2, &backend));
    ASSERT_OK(mlpf_count_parameters(network.widths, network.width_count, &network.parameter_count));
    parameters.resize(network.parameter_count);
    network.parameters = parameters.data();
    ASSERT_OK(mlpf_initialise(&network, 5));
    settings.max_epochs = 3;
  }
  void TearDown() override {
    mlpf_backend_destroy(backend);  // First, since what was made from it may outlive it.
    mlpf_trainer_destroy(trainer);
    mlpf_predictor_destroy(predictor);
    mlpf_model_destroy(model);
  }

  const Network start = initialise({{2, 5, 2}}, 5);
  Halves halves{120};
  mlpf_data data{120, 2, 2, halves.inputs.data(), halves.labels.data()};
  std::vector<float> parameters;
  mlpf_network network{start.shape.widths.data(), 3, MLPF_CROSS_ENTROPY};
  mlpf_settings settings = mlpf_default_settings();
  mlpf_backend* backend = nullptr;
  mlpf_trainer* trainer = nullptr;
  mlpf_predictor* predictor = nullptr;
  mlpf_model* model = nullptr;
};

}  // namespace mlpfleet::test
