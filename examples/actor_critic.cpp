// An actor learns which action suits each state, from rewards alone. A critic learns the reward of
// a state and an action, and the actor climbs the critic's gradient with respect to that action.

#include <cmath>
#include <cstdio>
#include <mlpfleet/mlpfleet.hpp>
#include <random>
#include <vector>

namespace {

constexpr std::size_t kBatch = 64;
constexpr int kRounds = 3000;

/// The learner sees only its values. The best action is sin(3 * state).
float reward(float state, float action) { return -std::abs(action - std::sin(3 * state)); }

std::unique_ptr<mlpfleet::Trainer> make_network(const mlpfleet::Backend& backend, int inputs) {
  const mlpfleet::Network start =
      mlpfleet::initialise({.widths = {inputs, 64, 64, 1}, .loss = mlpfleet::Loss::squared},
                           /*seed=*/inputs, mlpfleet::Initialisation::pytorch);
  return backend.trainer(start.shape, start.parameters, {.l1 = 0, .batch_size = kBatch});
}

}  // namespace

int main() {
  const auto backend = mlpfleet::make_backend("cpu");
  const auto actor = make_network(*backend, 1);
  const auto critic = make_network(*backend, 2);

  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> states(kBatch), actions(kBatch), rewards(kBatch), action_gradient(kBatch);
  std::vector<float> pairs(2 * kBatch), pair_gradient(2 * kBatch);
  // The actor's loss is minus the critic's mean estimate, so this is its gradient at each estimate.
  const std::vector<float> estimate_gradient(kBatch, -1.0F / kBatch);

  for (int round = 0; round < kRounds; ++round) {
    const float rate = 0.004F * static_cast<float>(kRounds - round) / kRounds;
    critic->set_learning_rate(rate);
    actor->set_learning_rate(rate / 4);
    for (float& state : states) state = uniform(random);
    actor->forward(states, actions);

    // The critic learns from actions near the actor's, by the built-in squared loss.
    for (std::size_t row = 0; row < kBatch; ++row) {
      pairs[2 * row] = states[row];
      pairs[2 * row + 1] = actions[row] + 0.5F * uniform(random);
      rewards[row] = reward(states[row], pairs[2 * row + 1]);
    }
    critic->step({.size = kBatch, .inputs = pairs.data(), .targets = rewards.data()});

    // The actor's gradient passes through the critic, whose parameters stay as they are.
    for (std::size_t row = 0; row < kBatch; ++row) pairs[2 * row + 1] = actions[row];
    critic->forward(pairs, rewards);
    critic->backward(estimate_gradient, pair_gradient, mlpfleet::Gradients::inputs_only);
    for (std::size_t row = 0; row < kBatch; ++row)
      action_gradient[row] = pair_gradient[2 * row + 1];
    actor->backward(action_gradient);
    actor->apply();
  }

  actor->predict(states, actions);
  float mean_reward = 0;
  for (std::size_t row = 0; row < kBatch; ++row)
    mean_reward += reward(states[row], actions[row]) / kBatch;
  std::printf("the actor misses the best action by %.3f on average\n", -mean_reward);
}
