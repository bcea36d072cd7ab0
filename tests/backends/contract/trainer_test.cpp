// Forward, backward from the caller's gradient, and apply.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/backends/contract/subject.hpp"
#include "tests/helpers/problems.hpp"
#include "tests/helpers/reference.hpp"
#include "tests/helpers/refusals.hpp"

namespace mlpfleet::testing {
namespace {

/// A trainer with a batch and a made-up gradient at its outputs.
struct Learner {
  Job job;
  std::unique_ptr<Trainer> trainer;
  std::vector<float> output_gradient;
  std::vector<float> outputs = {};
  std::vector<float> input_gradient = {};

  Learner(const Backend& backend, Job made)
      : job(std::move(made)),
        trainer(backend.trainer(job.shape, job.parameters, job.settings)),
        output_gradient(random_floats(job.training.size * job.shape.outputs(), 9, 0.1F)) {}

  void forward(std::size_t first = 0, std::size_t count = kMaxSamples) {
    const DataView batch = slice(job.shape, job.training, first, count);
    outputs.assign(batch.size * job.shape.outputs(), NAN);
    input_gradient.assign(batch.size * job.shape.inputs(), NAN);
    trainer->forward({batch.inputs, input_gradient.size()}, outputs);
  }
  void backward(bool to_inputs = true, Gradients which = Gradients::with_parameters) {
    trainer->backward({output_gradient.data(), outputs.size()},
                      to_inputs ? input_gradient : std::span<float>(), which);
  }
  [[nodiscard]] ReferencePass expected() const {
    return reference_pass(job.shape, widen(job.parameters), job.training, output_gradient);
  }
  [[nodiscard]] std::vector<std::uint32_t> state_bits() const {
    const TrainerState state = trainer->state();
    std::vector<float> all{static_cast<float>(state.steps), trainer->learning_rate()};
    for (const auto& part :
         {state.parameters, state.first_moment, state.second_moment, state.gradient}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return bits_of(all);
  }
};

Job thinning_batch() {
  Job job = make_job({{2, 11, 7, 3}, 40, 40, Targets::responses, 2, true});
  job.settings.learning_rate = 0.05F;
  return job;
}

TEST_P(Contract, TheCallersGradientMatchesFloat64) {
  for (const Problem& problem : ragged_problems(GetParam().slow)) {
    SCOPED_TRACE(::testing::PrintToString(problem.widths));
    Learner learner(*backend, make_job(problem));
    const ReferencePass expected = learner.expected();
    learner.forward();
    EXPECT_LT(largest_error(learner.outputs, expected.outputs), 1e-5);
    learner.backward(true, Gradients::inputs_only);
    EXPECT_LT(largest_error(learner.input_gradient, expected.input_gradient), 2e-6);
    EXPECT_TRUE(learner.trainer->state().gradient.empty());
    for (const bool to_inputs : {false, true}) {
      learner.trainer->set_state(learner.trainer->state());
      learner.forward();
      learner.backward(to_inputs);
    }
    Doubles twice = expected.parameter_gradient;
    for (double& value : twice) value *= 2;
    EXPECT_LT(largest_error(learner.trainer->state().gradient, twice), 2e-5);
  }
}

TEST_P(Contract, TheCallersGradientMatchesFiniteDifferences) {
  Learner learner(*backend, make_job({{2, 9, 5, 3}, 7, 7}));
  const Job& job = learner.job;
  const auto objective = [&](const Doubles& parameters, const DataView& data) {
    const Doubles outputs =
        reference_pass(job.shape, parameters, data, learner.output_gradient).outputs;
    return std::inner_product(outputs.begin(), outputs.end(), learner.output_gradient.begin(), 0.0);
  };
  learner.forward();
  learner.backward();
  const Doubles by_parameter = central_differences(
      widen(job.parameters), 1e-7, [&](const Doubles& at) { return objective(at, job.training); });
  EXPECT_LT(largest_error(learner.trainer->state().gradient, by_parameter), 1e-6);
  // The step is a power of two, so that the inputs stay exact in fp32.
  const Doubles by_input =
      central_differences(widen({job.training.inputs, 14}), 0x1p-17, [&](const Doubles& at) {
        const std::vector<float> inputs(at.begin(), at.end());
        return objective(widen(job.parameters), {7, inputs.data()});
      });
  EXPECT_LT(largest_error(learner.input_gradient, by_input), 1e-4);
}

TEST_P(Contract, TheThreeCallsMakeTheUpdateOfAStep) {
  for (const bool to_inputs : {false, true}) {
    Job job = make_job({{2, 11, 7, 2}, 32, 32, Targets::responses, 2, true});
    job.settings.l2 = 0.01F;
    Learner stepping(*backend, job);
    Learner learner(*backend, job);
    for (int step = 0; step < 5; ++step) {
      stepping.trainer->step(job.training);
      learner.forward();
      for (std::size_t i = 0; i < learner.outputs.size(); ++i) {
        learner.output_gradient[i] = (learner.outputs[i] - job.training.targets[i]) / 32;
      }
      learner.backward(to_inputs);
      predict_all(*learner.trainer, job.shape, job.validation);  // It disturbs nothing.
      learner.trainer->apply();
    }
    EXPECT_LE(largest_error(learner.trainer->state().parameters,
                            widen(stepping.trainer->state().parameters)),
              GetParam().baseline ? 1e-6 : 0);
  }
}

TEST_P(Contract, GradientsAccumulateOverBatches) {
  Job job = thinning_batch();
  job.settings.optimizer = Optimizer::sgd;
  job.settings.l1 = 0;
  Learner learner(*backend, job);
  Doubles expected = widen(job.parameters);
  for (const std::size_t first : {0, 17, 34}) {
    const Doubles gradient =
        reference_pass(job.shape, widen(job.parameters), slice(job.shape, job.training, first, 17),
                       learner.output_gradient)
            .parameter_gradient;
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] -= 0.5 * gradient[i];
    learner.forward(first, 17);
    learner.backward(first == 17);
    learner.backward(true, Gradients::inputs_only);
  }
  learner.trainer->set_learning_rate(0.5F);
  learner.trainer->apply();
  learner.trainer->apply();  // Nothing waits any more.
  std::vector<float> parameters(expected.size());
  learner.trainer->get_parameters(parameters);
  EXPECT_LT(largest_error(parameters, expected), 1e-6);
}

/// Mixes all kinds of calls, with units that die and wake. Returns all that they gave.
std::vector<std::uint32_t> mixed_rounds(Learner& learner, int from, int to) {
  std::vector<float> seen;
  for (int round = from; round < to; ++round) {
    learner.forward(round % 7, 40 - 9 * (round % 4));
    learner.backward(round % 2 == 0);
    seen.insert(seen.end(), learner.outputs.begin(), learner.outputs.end());
    if (round % 2 == 0)
      seen.insert(seen.end(), learner.input_gradient.begin(), learner.input_gradient.end());
    if (round % 5 == 3) continue;
    learner.trainer->apply();
    if (round % 5 == 1) learner.trainer->step(learner.job.training);
    if (round % 5 == 2) learner.trainer->set_learning_rate(0.1F / static_cast<float>(round));
  }
  return bits_of(seen);
}

TEST_P(Contract, ACheckpointResumesToTheBit) {
  for (const int pause : {3, 4, 8}) {  // At 4 a gradient is waiting.
    Job job = thinning_batch();
    job.settings.beta1 = 0.01F;  // Its correction reaches a fixed point on the way.
    Learner original(*backend, job);
    mixed_rounds(original, 0, pause);
    Learner resumed(*backend, job);
    mixed_rounds(resumed, 2, 4);
    resumed.trainer->set_state(original.trainer->state());
    EXPECT_EQ(mixed_rounds(resumed, pause, 11), mixed_rounds(original, pause, 11));
    EXPECT_EQ(resumed.state_bits(), original.state_bits());
  }
}

TEST_P(Contract, NewParametersLeaveTheMomentsAlone) {
  Learner learner(*backend, thinning_batch());
  Learner untouched(*backend, thinning_batch());
  for (Learner* each : {&learner, &untouched}) mixed_rounds(*each, 0, 3);
  learner.trainer->set_parameters(learner.job.parameters);
  EXPECT_EQ(learner.trainer->state().first_moment, untouched.trainer->state().first_moment);
  learner.forward();
  EXPECT_LT(largest_error(learner.outputs, learner.expected().outputs), 1e-5);
}

TEST_P(OwnContract, TheCallersLossGivesThePortableBits) {
  std::vector<Job> jobs{thinning_batch()};
  if (!GetParam().slow)
    jobs.push_back(make_job({{70, 200, 131, 10}, 40, 40, Targets::labels, 1, true}));
  for (const Job& job : jobs) {
    Learner plain(*make_backend("portable", {.threads = 1, .skip_dead_units = false}), job);
    const auto expected = mixed_rounds(plain, 0, 9);
    const auto ours = GetParam().make({.threads = 2});
    Learner learner(*ours, job);
    EXPECT_TRUE(mixed_rounds(learner, 0, 9) == expected);
    EXPECT_TRUE(learner.state_bits() == plain.state_bits());
  }
}

TEST_P(Contract, ATrainerTakesTheBackendsOwnBuffers) {
  Learner on_host(*backend, thinning_batch());
  on_host.forward();
  on_host.backward();
  on_host.trainer->apply();

  Learner learner(*backend, thinning_batch());
  std::vector<std::shared_ptr<void>> memory;
  const auto placed = [&](std::span<const float> values) {
    memory.push_back(GetParam().allocate(values.size_bytes(), Guard::after));
    const std::span copy(static_cast<float*>(memory.back().get()), values.size());
    std::ranges::copy(values, copy.begin());
    return copy;
  };
  const std::span outputs = placed(std::vector<float>(120));
  const std::span input_gradient = placed(std::vector<float>(80));
  learner.trainer->forward(placed({learner.job.training.inputs, 80}), outputs);
  learner.trainer->backward(placed(learner.output_gradient), input_gradient);
  learner.trainer->apply();
  GetParam().synchronise();
  EXPECT_EQ(bits_of(outputs), bits_of(on_host.outputs));
  EXPECT_EQ(bits_of(input_gradient), bits_of(on_host.input_gradient));
  EXPECT_EQ(learner.state_bits(), on_host.state_bits());
}

TEST_P(Contract, ATrainerRefusesCallsOutOfTurnAndBadValues) {
  Learner learner(*backend, thinning_batch());
  Trainer& trainer = *learner.trainer;
  EXPECT_REFUSED(trainer.backward(learner.output_gradient), "call forward");
  learner.forward();
  learner.backward();
  const auto before = learner.state_bits();
  EXPECT_REFUSED(trainer.step(learner.job.training), "call apply first");
  EXPECT_REFUSED(trainer.backward(std::vector<float>(3)), "must be 120 values, not 3");
  EXPECT_REFUSED(trainer.backward(learner.output_gradient, {}, Gradients::inputs_only),
                 "inputs' gradient");
  EXPECT_REFUSED(trainer.backward(std::vector<float>(120, NAN)), "not finite");
  std::vector<float> room(123);
  EXPECT_REFUSED(trainer.forward(std::vector<float>(82), room), "from 1 to 40");
  EXPECT_REFUSED(trainer.set_learning_rate(-1), "learning_rate");
  EXPECT_REFUSED(trainer.set_parameters(room), "the parameters must be");
  TrainerState state = trainer.state();
  state.learning_rate = 1;
  state.second_moment[5] = -1;
  EXPECT_REFUSED(trainer.set_state(state), "negative");
  EXPECT_EQ(learner.state_bits(), before);

  trainer.apply();
  EXPECT_REFUSED(learner.backward(), "call forward");
  DataView batch = learner.job.training;
  batch.weights = room.data();
  EXPECT_REFUSED(trainer.step(batch), "no weight above 0");
  room[3] = -1;
  EXPECT_REFUSED(trainer.step(batch), "sample 3: its weight is negative");
}

}  // namespace
}  // namespace mlpfleet::testing
