#include "mlpfleet/fit.hpp"

#include <utility>

#include "nn/longest_first.hpp"
#include "nn/verdict.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

class JobFleet final : public nn::LongestFirst {
 public:
  JobFleet(const Backend& backend, const std::vector<double>& costs, std::vector<Job>& jobs,
           std::vector<FitResult>& results)
      : LongestFirst(costs), backend_(backend), jobs_(jobs), results_(results) {}

  void finish(const Job& job, FitResult result) override {
    nn::judge(backend_, job, result);
    results_[job.id] = std::move(result);
  }

 private:
  Job make_job(std::size_t index) override { return std::move(jobs_[index]); }

  const Backend& backend_;
  std::vector<Job>& jobs_;
  std::vector<FitResult>& results_;
};

}  // namespace

std::vector<FitResult> fit(const Backend& backend, std::vector<Job> jobs, std::stop_token stop) {
  std::vector<double> costs;
  for (const Job& job : jobs) {
    naming_item("job", costs.size(), jobs.size(), [&] { check(job); });
    costs.push_back(estimated_cost(job.shape, job.training.size, job.settings));
  }
  std::vector<FitResult> results(jobs.size());
  JobFleet fleet(backend, costs, jobs, results);
  backend.fit(fleet, std::move(stop));
  return results;
}

FitResult fit(const Backend& backend, Job job, std::stop_token stop) {
  std::vector<Job> jobs;
  jobs.push_back(std::move(job));
  return std::move(fit(backend, std::move(jobs), std::move(stop)).front());
}

}  // namespace mlpfleet
