// Prints a hash of what a backend computes for a fixed set of trainings, predictions and single
// operations, so that builds for different architectures can be compared.

#include <cmath>
#include <cstdio>

#include "kernels/random.hpp"
#include "mlpfleet/error.hpp"
#include "tests/helpers/problems.hpp"

int main(int argc, char** argv) {
  using namespace mlpfleet;
  using namespace mlpfleet::testing;
  const auto backend = make_backend(argc > 1 ? argv[1] : "auto", {.threads = 1});
  std::uint64_t hash = 0;
  const auto add = [&](const std::vector<std::uint32_t>& words) {
    for (const std::uint32_t word : words) hash = kernels::random_bits(hash, word);
  };

  for (const Problem& problem : {Problem{{1, 18, 18, 18, 2}, 140, 128, Targets::labels, 1, true},
                                 {{70, 65, 131, 10}, 40, 35, Targets::probabilities, 1, true},
                                 {{9, 6, 13, 3}, 303, 300, Targets::responses, 1, true},
                                 {{1, 13, 9, 2}, 80, 2, Targets::labels, 3, true},
                                 {{3, 9, 2}, 30, 19, Targets::huber, 1, true, true},
                                 {{3, 9, 6}, 30, 19, Targets::quantiles, 1, true, true}}) {
    Job job = make_job(problem);
    job.settings.reshuffle = true;
    job.settings.l2 = problem.weighted ? 0.01F : 0;
    job.settings.beta2 = 0.5F;  // Dormant weights settle soon.
    const FitResult result = fit_one(*backend, job);
    add(bits_of(result));
    const auto predictor = backend->predictor(job.shape, result.parameters);
    for (const std::size_t count : {1, 2, 37}) {
      add(bits_of(predict_all(*predictor, job.shape, slice(job.shape, job.training, 0, count))));
    }
  }

  // The checks for NaN are still there.
  Job job = make_job({{1, 3, 2}, 8, 2, Targets::labels});
  job.parameters[0] = NAN;
  try {
    check(job);
  } catch (const InvalidInput&) {
    add({1});
  }

  // The sign of a zero passes through a ReLU.
  float zeros[] = {-0.0F, 1, 1};
  backend->operations().run(
      DenseForward{{zeros, 1, 1, 1}, zeros, {zeros + 1, 1, 1, 1}, {zeros + 2, 1, 1, 1}});
  add(bits_of(zeros));

  const std::vector<float> in = random_floats(2000, 1);
  for (const int samples : {1, 18, 35}) {
    std::vector<float> out(4000);
    const ConstMatrix weights{in.data(), 7, 19, 19};
    const ConstMatrix inputs{&in[200], 19, samples, 41};
    const ConstMatrix logits{&in[1000], 7, samples, 41};
    const std::vector<std::int32_t> labels(samples, 3);
    const Operations& operations = backend->operations();
    operations.run(DenseForward{weights, &in[150], inputs, {out.data(), 7, samples, 41}});
    operations.run(DenseBackward{
        weights, inputs, logits, {&out[500], 7, 19, 19}, &out[700], {&out[800], 19, samples, 41}});
    operations.run(
        SoftmaxCrossEntropy{logits, labels.data(), {}, &out[1700], {&out[1800], 7, samples, 41}});
    operations.run(AdamUpdate{
        static_cast<std::size_t>(samples), &out[2500], in.data(), &out[2600], &out[2700], {0.1F}});
    add(bits_of(out));
  }
  std::printf("%016llx\n", static_cast<unsigned long long>(hash));
}
