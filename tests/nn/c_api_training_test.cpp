// The caller's loss, and the options of a task.

#include <cmath>

#include "tests/nn/c_api_fixture.hpp"

namespace mlpfleet::test {
namespace {

TEST_F(CApi, TrainsAnEnsembleOnTextAndGaps) {
  const char* const sides[] = {"left", "right"};
  const mlpf_column columns[] = {{"side", sides, 2}, {"noise"}};
  for (std::size_t row = 0; row < 120; ++row)
    halves.inputs[2 * row] = static_cast<float>(halves.labels[row]);
  halves.inputs[1] = NAN;
  halves.labels[1] = -1;
  mlpf_task task = mlpf_default_ensemble_task();
  task.data = data;
  task.settings.max_epochs = 5;
  EXPECT_INVALID(mlpf_train(backend, &task, 1), "not finite");
  task.columns = columns;
  ASSERT_OK(mlpf_train(backend, &task, 1));
  model = task.model;
  EXPECT_EQ(task.validation_score, 1);
  mlpf_model_info info;
  ASSERT_OK(mlpf_model_describe(model, &info));
  EXPECT_THAT((std::vector{info.inputs, info.scaled_inputs, info.members % 5}),
              ElementsAre(2, 4, 0));

  const mlpf_column reordered[] = {{"noise"}, {"side", sides + 1, 1}};
  const float row[] = {NAN, 0};
  float probabilities[2];
  ASSERT_OK(mlpf_predictor_create(backend, model, &predictor));
  ASSERT_OK(mlpf_predict_columns(predictor, 1, row, reordered, 2, probabilities, 2));
  EXPECT_GT(probabilities[1], 0.9);
  EXPECT_INVALID(mlpf_predict_columns(predictor, 1, row, nullptr, 2, probabilities, 2),
                 "columns is NULL");
}

TEST_F(CApi, TheCallersLossResumesFromACheckpoint) {
  ASSERT_OK(mlpf_trainer_create(backend, &network, &settings, &trainer));
  const auto twin = cpu().trainer(start.shape, start.parameters, {});
  std::vector<float> outputs(240);
  std::vector<float> gradient(240);
  std::vector<float> expected(240);
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(mlpf_trainer_apply(trainer));
    ASSERT_OK(mlpf_trainer_forward(trainer, 120, data.inputs, 2, outputs.data(), 2, nullptr));
    ASSERT_OK(mlpf_trainer_backward(trainer, 120, outputs.data(), 2, nullptr, 0, 1, nullptr));
    ASSERT_OK(
        mlpf_trainer_backward(trainer, 120, outputs.data(), 2, gradient.data(), 2, 0, nullptr));
    twin->apply();
    twin->forward(halves.inputs, outputs);
    twin->backward(outputs, expected);
    EXPECT_EQ(gradient, expected);
  }
  EXPECT_INVALID(mlpf_trainer_backward(trainer, 119, outputs.data(), 2, nullptr, 0, 1, nullptr),
                 "240 values");
  EXPECT_INVALID(mlpf_trainer_forward(trainer, 120, data.inputs, 3, outputs.data(), 2, nullptr),
                 "columns");

  const std::size_t count = parameters.size();
  std::vector<std::vector<float>> saved(4, parameters);
  std::int64_t steps = 0;
  ASSERT_OK(mlpf_trainer_state(trainer, count, saved[0].data(), saved[1].data(), saved[2].data(),
                               &steps));
  ASSERT_OK(mlpf_trainer_gradient(trainer, count, saved[3].data()));
  ASSERT_OK(mlpf_trainer_apply(trainer));
  ASSERT_OK(mlpf_trainer_set_parameters(trainer, count, start.parameters.data()));
  ASSERT_OK(mlpf_trainer_set_state(trainer, count, saved[0].data(), saved[1].data(),
                                   saved[2].data(), steps, saved[3].data()));
  float rate = 0;
  ASSERT_OK(mlpf_trainer_set_learning_rate(trainer, 0.25F));
  ASSERT_OK(mlpf_trainer_learning_rate(trainer, &rate));
  twin->set_learning_rate(rate);
  ASSERT_OK(mlpf_trainer_apply(trainer));
  twin->apply();
  ASSERT_OK(mlpf_trainer_parameters(trainer, count, parameters.data()));
  EXPECT_EQ(parameters, twin->state().parameters);
  ASSERT_OK(mlpf_trainer_predict(trainer, 120, data.inputs, 2, outputs.data(), 2));
  twin->predict(halves.inputs, expected);
  EXPECT_EQ(outputs, expected);

  // With no gradient waiting, the same calls do not stand in a step's way.
  ASSERT_OK(mlpf_trainer_gradient(trainer, count, saved[3].data()));
  ASSERT_OK(mlpf_trainer_set_state(trainer, count, saved[0].data(), saved[1].data(),
                                   saved[2].data(), steps, saved[3].data()));
  ASSERT_OK(mlpf_trainer_step(trainer, &data, nullptr));
}

TEST_F(CApi, ATaskTakesEveryOption) {
  const std::vector<float> levels{0.8F, 0.2F};
  const std::vector<double> class_weights{1, 3};
  std::vector<float> weights = random_floats(120, 3);
  for (float& weight : weights) weight += 1;
  const Halves others(31);

  std::vector<mlpf_task> tasks(3, mlpf_default_task());
  std::vector<TrainTask> twins(3, {halves.samples()});
  for (std::size_t index = 0; index < 3; ++index) {
    tasks[index].data = {120,
                         2,
                         index == 0 ? 2 : 1,
                         data.inputs,
                         index == 0 ? data.labels : nullptr,
                         index == 0 ? nullptr : weights.data(),
                         weights.data()};
    if (index > 0)
      twins[index].samples = {
          .columns = 2, .inputs = halves.inputs, .outputs = 1, .targets = weights};
    twins[index].samples.weights = weights;
    tasks[index].settings.max_epochs = twins[index].options.training.max_epochs = 2;
    tasks[index].settings.l2 = twins[index].options.training.l2 = 0.1F;
  }
  tasks[0].class_weights = class_weights.data();
  twins[0].options.class_weights = class_weights;
  tasks[0].validation = {31, 2, 2, others.inputs.data(), others.labels.data()};
  twins[0].options.validation = others.samples();
  tasks[1].loss = MLPF_HUBER;
  twins[1].samples.loss = Loss::huber;
  tasks[1].huber_delta = twins[1].options.huber_delta = 0.1F;
  tasks[1].initialisation = MLPF_INIT_PYTORCH;
  twins[1].options.initialisation = Initialisation::pytorch;
  tasks[2].loss = MLPF_QUANTILE;
  twins[2].samples.loss = Loss::quantile;
  tasks[2].quantiles = levels.data();
  tasks[2].quantile_count = 2;
  twins[2].options.quantiles = levels;

  ASSERT_OK(mlpf_train(backend, tasks.data(), tasks.size()));
  const std::vector<TrainResult> expected = train(cpu(), twins);
  for (std::size_t index = 0; index < 3; ++index) {
    mlpf_model_info info{};
    ASSERT_OK(mlpf_model_describe(tasks[index].model, &info));
    const Network& twin = expected[index].model.network;
    EXPECT_EQ(std::vector(info.parameters, info.parameters + info.parameter_count),
              twin.parameters);
    EXPECT_EQ(std::vector(info.quantiles, info.quantiles + info.quantile_count),
              twin.shape.quantiles);
    EXPECT_EQ(tasks[index].summary.validation_loss, expected[index].fit.validation_loss);
    mlpf_model_destroy(tasks[index].model);
  }
  ASSERT_OK(mlpf_initialise_as(&network, 5, MLPF_INIT_QUIET));
  EXPECT_EQ(parameters, initialise(start.shape, 5, Initialisation::quiet).parameters);
  EXPECT_INVALID(mlpf_initialise_as(&network, 5, 256), "initialisation");
}

}  // namespace
}  // namespace mlpfleet::test
