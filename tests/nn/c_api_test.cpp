#include <cmath>
#include <cstring>
#include <fstream>
#include <thread>

#include "mlpfleet/model_file.hpp"
#include "nn/c_api/conversions.hpp"
#include "tests/nn/c_api_fixture.hpp"

namespace mlpfleet::test {
namespace {

TEST_F(CApi, KernelsComputeOnStridedBuffers) {
  const float weights[] = {1, 2, NAN, -3, -4};
  const float bias[] = {0.5F, 0.5F};
  const float inputs[] = {1, 10};
  float outputs[2];
  ASSERT_OK(mlpf_dense_forward(backend, {weights, 2, 2, 3}, bias, {inputs, 2, 1, 1},
                               {outputs, 2, 1, 1}, 1, nullptr));
  EXPECT_THAT(outputs, ElementsAre(21.5F, 0));

  const float logits[] = {7, 7};
  const std::int32_t label = 1;
  float loss = 0;
  float gradient[2];
  ASSERT_OK(mlpf_softmax_cross_entropy(backend, {logits, 2, 1, 1}, &label, {}, &loss,
                                       {gradient, 2, 1, 1}, nullptr));
  EXPECT_NEAR(loss, std::log(2.0), 1e-6);
  EXPECT_THAT(gradient, ElementsAre(0.5F, -0.5F));

  float weight_gradient[4];
  float bias_gradient[2];
  float input_gradient[2];
  ASSERT_OK(mlpf_dense_backward(backend, {weights, 2, 2, 3}, {inputs, 2, 1, 1}, {gradient, 2, 1, 1},
                                {weight_gradient, 2, 2, 2}, bias_gradient,
                                {input_gradient, 2, 1, 1}, 1, nullptr));
  EXPECT_THAT(weight_gradient, ElementsAre(0.5F, 5, -0.5F, -5));
  EXPECT_THAT(bias_gradient, ElementsAre(0.5F, -0.5F));
  EXPECT_THAT(input_gradient, ElementsAre(2, 3));

  float weight = 1;
  float first = 0;
  float second = 0;
  ASSERT_OK(mlpf_adam_update(
      backend, 1, &weight, gradient, &first, &second,
      {.step_size = 0.25F, .beta1 = 0.5F, .beta2 = 0.75F, .epsilon = 1, .l1 = 1.5F}, nullptr));
  EXPECT_THAT((std::array{weight, first, second}), ElementsAre(0.875F, 1, 1));
}

TEST(CSettings, EachFieldHoldsTheSettingOfItsName) {
  const mlpf_settings c =
      c_api::to_c(TrainingSettings{1, 2, true, 3, Optimizer::sgd, Schedule::constant, 4, 5, 6, 7,
                                   false, 8, 9, 10, true, Keep::last_epoch});
  EXPECT_THAT((std::array{c.learning_rate, c.l1, c.parameter_bound, c.beta1, c.beta2, c.epsilon,
                          c.min_gain}),
              ElementsAre(1, 2, 3, 4, 5, 6, 10));
  EXPECT_THAT((std::array{c.l1_on_biases, c.optimizer, c.schedule, c.batch_size, c.reshuffle,
                          c.max_epochs, c.patience, c.monitor_penalty, c.keep}),
              ElementsAre(1, MLPF_SGD, MLPF_CONSTANT, 7, 0, 8, 9, 1, MLPF_KEEP_LAST_EPOCH));
  const mlpf_settings again = c_api::to_c(c_api::settings_from(c));
  EXPECT_EQ(std::memcmp(&again, &c, sizeof c), 0);
}

TEST_F(CApi, TheTrainerMatchesTheCppOne) {
  ASSERT_OK(mlpf_trainer_create(backend, &network, &settings, &trainer));
  const auto twin = cpu().trainer(start.shape, start.parameters, {});
  float loss = 0;
  ASSERT_OK(mlpf_trainer_step(trainer, &data, &loss));
  EXPECT_EQ(loss, twin->step(halves.view()));

  TrainerState state{parameters, parameters, parameters};
  ASSERT_OK(mlpf_trainer_state(trainer, parameters.size(), state.parameters.data(),
                               state.first_moment.data(), state.second_moment.data(),
                               &state.steps));
  EXPECT_EQ(state.parameters, twin->state().parameters);
  EXPECT_EQ(state.first_moment, twin->state().first_moment);
  EXPECT_EQ(state.second_moment, twin->state().second_moment);
  EXPECT_EQ(state.steps, 1);
}

TEST_F(CApi, FitMatchesTheCppOneBesideADivergingJob) {
  std::vector<float> doomed = parameters;
  mlpf_job jobs[] = {{network, data, data, settings, 9}, {network, data, {}, settings}};
  jobs[1].network.parameters = doomed.data();
  jobs[1].settings.learning_rate = 1e30F;
  EXPECT_EQ(mlpf_fit(backend, jobs, 2), MLPF_DIVERGED);
  EXPECT_THAT(mlpf_last_error(), HasSubstr("network 1 diverged"));
  EXPECT_EQ(doomed, start.parameters);

  const FitResult twin = fit(
      cpu(),
      Job{0, start.shape, start.parameters, halves.view(), halves.view(), {.max_epochs = 3}, 9});
  EXPECT_EQ(parameters, twin.parameters);
  EXPECT_EQ(jobs[0].summary.stop_reason, MLPF_STOP_MAX_EPOCHS);
  EXPECT_EQ(jobs[0].summary.epochs, 3);
  EXPECT_EQ(jobs[0].summary.validation_loss, twin.validation_loss);
}

TEST_F(CApi, TrainsNamesSavesLoadsAndPredictsAsCppDoes) {
  mlpf_task task = mlpf_default_task();
  task.data = data;
  task.settings.max_epochs = 1;
  ASSERT_OK(mlpf_train(backend, &task, 1));
  const ScratchFolder folder;
  const char* const classes[] = {"above", "below"};
  ASSERT_OK(mlpf_model_set_names(task.model, nullptr, 0, classes, 2));
  ASSERT_OK(mlpf_model_save(task.model, (folder / "model").c_str()));
  mlpf_model_destroy(task.model);
  ASSERT_OK(mlpf_model_load((folder / "model").c_str(), &model));

  TrainOptions options;
  options.training.max_epochs = 1;
  const Model twin = train(cpu(), halves.samples(), options).model;
  mlpf_model_info info;
  ASSERT_OK(mlpf_model_describe(model, &info));
  EXPECT_EQ(info.input_names, nullptr);
  EXPECT_STREQ(info.output_names[1], "below");
  EXPECT_EQ(info.input_scale[1], twin.input_scaling.scale[1]);

  std::vector<float> outputs(2 * data.rows);
  ASSERT_OK(mlpf_predictor_create(backend, model, &predictor));
  ASSERT_OK(mlpf_predict(predictor, data.rows, data.inputs, 2, outputs.data(), 2));
  const std::vector<double> expected = predict(cpu(), twin, halves.inputs);
  EXPECT_THAT(outputs, ::testing::Pointwise(::testing::FloatNear(2e-7F), expected));
}

TEST_F(CApi, NamingAModelKeepsWhatWasHandedOutAndTheTypeOfItsLabels) {
  Model numbered;
  numbered.network = start;
  numbered.output_names = {"3", "7"};
  numbered.label_type = LabelType::integer;
  const ScratchFolder folder;
  save_model(numbered, folder / "model");
  ASSERT_OK(mlpf_model_load((folder / "model").c_str(), &model));
  mlpf_model_info before;
  ASSERT_OK(mlpf_model_describe(model, &before));

  const char* const inputs[] = {"height", "width"};
  ASSERT_OK(mlpf_model_set_names(model, inputs, 2, before.output_names, 2));
  EXPECT_STREQ(before.output_names[1], "7");
  ASSERT_OK(mlpf_model_save(model, (folder / "model").c_str()));
  EXPECT_EQ(load_model(folder / "model").label_type, LabelType::integer);
}

TEST_F(CApi, AModelTellsItsOutputBound) {
  const int widths[] = {2, 5, 1};
  mlpf_network bounded{widths, 3, MLPF_SQUARED};
  bounded.output_bound = 2.5F;
  bounded.parameters = parameters.data();
  bounded.parameter_count = 21;
  ASSERT_OK(mlpf_model_create(&bounded, &model));
  mlpf_model_info info;
  ASSERT_OK(mlpf_model_describe(model, &info));
  EXPECT_EQ(info.output_bound, 2.5F);
}

TEST_F(CApi, EveryNullPointerIsAnError) {
  ASSERT_OK(mlpf_trainer_create(backend, &network, &settings, &trainer));
  ASSERT_OK(mlpf_model_create(&network, &model));
  ASSERT_OK(mlpf_predictor_create(backend, model, &predictor));
  mlpf_backend* no_backend = backend;
  mlpf_trainer* no_trainer = trainer;
  mlpf_model* no_model = model;
  mlpf_predictor* no_predictor = predictor;
  mlpf_network no_widths = network;
  no_widths.widths = nullptr;
  mlpf_network no_parameters = network;
  no_parameters.parameters = nullptr;
  const mlpf_data no_inputs{1, 2, 2, nullptr, data.labels};
  const mlpf_data no_labels{1, 2, 2, data.inputs};
  mlpf_job job{network, data, {}, settings};
  mlpf_job job_without_inputs{network, no_inputs, {}, settings};
  mlpf_task task = mlpf_default_task();
  task.data = no_inputs;
  mlpf_model_info info;
  const char* names[] = {"a", nullptr};
  std::size_t count = 0;
  float x[2] = {};
  float y[2] = {};
  const mlpf_status statuses[] = {
      mlpf_backend_create(nullptr, 0, &no_backend),
      mlpf_backend_create("portable", 0, nullptr),
      mlpf_backend_name(nullptr, names),
      mlpf_backend_name(backend, nullptr),
      mlpf_dense_forward(nullptr, {x, 1, 1, 1}, x, {x, 1, 1, 1}, {y, 1, 1, 1}, 0, nullptr),
      mlpf_dense_forward(backend, {nullptr, 1, 1, 1}, x, {x, 1, 1, 1}, {y, 1, 1, 1}, 0, nullptr),
      mlpf_dense_backward(backend, {}, {}, {}, {}, nullptr, {}, 0, nullptr),
      mlpf_softmax_cross_entropy(backend, {x, 2, 1, 1}, nullptr, {}, y, {y, 2, 1, 1}, nullptr),
      mlpf_adam_update(backend, 1, nullptr, x, y, y + 1, {1, 0.9F, 0.9F, 1, 0}, nullptr),
      mlpf_count_parameters(nullptr, 3, &count),
      mlpf_count_parameters(network.widths, 3, nullptr),
      mlpf_initialise(nullptr, 0),
      mlpf_initialise(&no_widths, 0),
      mlpf_initialise(&no_parameters, 0),
      mlpf_trainer_create(nullptr, &network, &settings, &no_trainer),
      mlpf_trainer_create(backend, nullptr, &settings, &no_trainer),
      mlpf_trainer_create(backend, &network, nullptr, &no_trainer),
      mlpf_trainer_step(nullptr, &data, nullptr),
      mlpf_trainer_step(trainer, nullptr, nullptr),
      mlpf_trainer_step(trainer, &no_inputs, nullptr),
      mlpf_trainer_step(trainer, &no_labels, nullptr),
      mlpf_trainer_state(nullptr, 0, nullptr, nullptr, nullptr, nullptr),
      mlpf_fit(nullptr, &job, 1),
      mlpf_fit(backend, nullptr, 1),
      mlpf_fit(backend, &job_without_inputs, 1),
      mlpf_train(backend, nullptr, 1),
      mlpf_train(backend, &task, 1),
      mlpf_model_create(nullptr, &no_model),
      mlpf_model_describe(nullptr, &info),
      mlpf_model_describe(model, nullptr),
      mlpf_model_set_names(model, nullptr, 2, nullptr, 0),
      mlpf_model_set_names(model, names, 2, nullptr, 0),
      mlpf_model_save(nullptr, "model"),
      mlpf_model_save(model, nullptr),
      mlpf_model_load(nullptr, &no_model),
      mlpf_predictor_create(nullptr, model, &no_predictor),
      mlpf_predictor_create(backend, nullptr, &no_predictor),
      mlpf_predict(nullptr, 1, x, 2, y, 2),
      mlpf_predict(predictor, 1, nullptr, 2, y, 2),
      mlpf_predict(predictor, 1, x, 2, nullptr, 2)};
  EXPECT_THAT(statuses, ::testing::Each(MLPF_INVALID_INPUT));
  EXPECT_FALSE(no_backend || no_trainer || no_model || no_predictor);
}

TEST_F(CApi, BadDataShapesAndFilesAreErrors) {
  ASSERT_OK(mlpf_trainer_create(backend, &network, &settings, &trainer));
  const auto step = [&](const mlpf_data& batch) {
    return mlpf_trainer_step(trainer, &batch, nullptr);
  };
  EXPECT_EQ(step({0, 2, 2, data.inputs, data.labels}), MLPF_INVALID_INPUT);
  EXPECT_INVALID(step({4, 3, 2, data.inputs, data.labels}), "expected 2 columns");
  EXPECT_INVALID(mlpf_trainer_state(trainer, 1, parameters.data(), nullptr, nullptr, nullptr),
                 "expected 27 parameters");
  halves.labels[1] = 2;
  EXPECT_INVALID(step(data), "label");
  halves.labels[1] = 0;
  halves.inputs[1] = NAN;
  EXPECT_INVALID(step(data), "finite");

  ASSERT_OK(mlpf_model_create(&network, &model));
  ASSERT_OK(mlpf_predictor_create(backend, model, &predictor));
  float outputs[2];
  EXPECT_INVALID(mlpf_predict(predictor, 1, data.inputs, 2, outputs, 2), "not finite");
  EXPECT_INVALID(mlpf_predict(predictor, 1, data.inputs, 2, outputs, 1), "columns of outputs");
  EXPECT_INVALID(mlpf_predict(predictor, 0, data.inputs, 2, outputs, 2), "rows");

  settings.keep = 256;  // Would wrap to a valid choice in the C++ enum.
  mlpf_job job{network, data, {}, settings};
  EXPECT_INVALID(mlpf_fit(backend, &job, 1), "keep must be one of");
  mlpf_backend* unknown = nullptr;
  EXPECT_INVALID(mlpf_backend_create("abacus", 0, &unknown), "abacus");

  const ScratchFolder folder;
  std::ofstream(folder / "corrupt") << "not a model at all";
  mlpf_model* corrupt = nullptr;
  EXPECT_INVALID(mlpf_model_load((folder / "corrupt").c_str(), &corrupt), "not a safetensors file");
  EXPECT_EQ(mlpf_model_save(model, (folder / "absent/model").c_str()), MLPF_FAILURE);
}

TEST_F(CApi, ThreadsShareABackendButNotTheirMessages) {
  EXPECT_INVALID(mlpf_initialise(nullptr, 0), "network is NULL");
  std::vector<std::vector<float>> trained(3, parameters);
  std::vector<std::jthread> threads;
  for (std::vector<float>& own : trained) {
    threads.emplace_back([&] {
      mlpf_job job{network, data, {}, settings};
      job.network.parameters = own.data();
      EXPECT_EQ(mlpf_fit(backend, &job, 1), MLPF_OK);
      EXPECT_INVALID(mlpf_fit(backend, nullptr, 1), "jobs is NULL");
    });
  }
  threads.clear();
  EXPECT_STREQ(mlpf_last_error(), "network is NULL");
  EXPECT_NE(trained[0], parameters);
  EXPECT_THAT(trained, ::testing::Each(trained[0]));
}

}  // namespace
}  // namespace mlpfleet::test
