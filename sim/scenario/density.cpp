#include "sim/scenario/density.hpp"

#include <exception>
#include <limits>
#include <numeric>

#include "mlpfleet/error.hpp"
#include "sim/scenario/description.hpp"
#include "sim/scenario/stream.hpp"

namespace mlpfleet::sim {
namespace {

/// In operations on intervals: a third of a second.
constexpr std::size_t kEnvelopeEffort = 20'000'000;

/// Interval arithmetic finds no bound for x log x or sin(x) / x on a box that touches 0, however
/// small. It does on one that keeps this far away.
constexpr double kMargin = 0x1p-44;

std::vector<Envelope> envelopes_of(const std::string& formula, const Factor& whole, double margin) {
  std::vector<Envelope> envelopes;
  const std::vector<Factor> factors = whole.formula.separate_factors();
  // The factors leave out constants, so the range must show that none of those is 0.
  const Box cube = Bisector(whole.formula, static_cast<int>(whole.variables.size())).cube();
  if (factors.size() > 1 && cube.range.high > 0) {
    try {
      for (const Factor& factor : factors) {
        envelopes.emplace_back(formula, factor, kEnvelopeEffort / factors.size(), margin);
      }
      return envelopes;
    } catch (const InvalidInput&) {
      envelopes.clear();  // A factor may overflow where the whole does not.
    }
  }
  envelopes.emplace_back(formula, whole, kEnvelopeEffort, margin);
  return envelopes;
}

}  // namespace

DensitySampler::DensitySampler(const std::string& formula, int dimension) : dimension_(dimension) {
  Factor whole{std::vector<std::size_t>(dimension_), Formulas({formula}, input_names(dimension))};
  std::iota(whole.variables.begin(), whole.variables.end(), 0);
  std::vector<double> points = probe_points(dimension);
  for (const double x :
       find_suspects(whole.formula, dimension, {0, std::numeric_limits<double>::max()}).points) {
    points.push_back(x);
  }
  checked_density(formula, whole, points);

  try {
    envelopes_ = envelopes_of(formula, whole, 0);
  } catch (const InvalidInput&) {
    const std::exception_ptr refusal = std::current_exception();
    try {
      envelopes_ = envelopes_of(formula, whole, kMargin);
    } catch (const InvalidInput&) {
      std::rethrow_exception(refusal);
    }
  }
}

void DensitySampler::sample(std::uint64_t key, std::size_t first, std::span<float> inputs) const {
  if (envelopes_.size() == 1) return envelopes_.front().sample(key, first, inputs);

  // Variables that are in no factor keep these values.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] =
        static_cast<float>(uniform_at(kernels::random_bits(key, 0), first * dimension_ + i));
  }
  const std::size_t count = inputs.size() / dimension_;
  std::vector<float> part;
  for (std::size_t f = 0; f < envelopes_.size(); ++f) {
    const std::vector<std::size_t>& variables = envelopes_[f].variables();
    part.resize(count * variables.size());
    envelopes_[f].sample(kernels::random_bits(key, 1 + f), first, part);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < variables.size(); ++j)
        inputs[i * dimension_ + variables[j]] = part[i * variables.size() + j];
    }
  }
}

}  // namespace mlpfleet::sim
