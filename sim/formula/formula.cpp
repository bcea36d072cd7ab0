#include "sim/formula/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "mlpfleet/error.hpp"
#include "sim/formula/elementary.hpp"
#include "sim/formula/program.hpp"

namespace mlpfleet::sim {

void apply(const Operation& operation, const std::array<const double*, 3>& arguments, double* out,
           std::size_t count) {
  const double* first = arguments[0];
  const double* second = arguments[1];
  const double* third = arguments[2];
  const auto unary = [=](auto function) {
    for (std::size_t i = 0; i < count; ++i) out[i] = function(first[i]);
  };
  const auto binary = [=](auto function) {
    for (std::size_t i = 0; i < count; ++i) out[i] = function(first[i], second[i]);
  };
  // A NaN in an argument must reach the result, where it is reported.
  const auto strict = [=](auto function) {
    binary([=](double a, double b) { return std::isunordered(a, b) ? a + b : function(a, b); });
  };
  using enum Operator;
  switch (operation.what) {
    case constant:
    case variable:
      return;
    case add:
      return binary(std::plus{});
    case subtract:
      return binary(std::minus{});
    case multiply:
      return binary(std::multiplies{});
    case divide:
      return binary(std::divides{});
    case power:
      return elementary::pow(first, second, out, count);
    case modulo:
      return binary([](double a, double b) { return a - b * std::floor(a / b); });
    case minimum:
      return strict([](double a, double b) { return std::min(a, b); });
    case maximum:
      return strict([](double a, double b) { return std::max(a, b); });
    case less:
      return strict(std::less{});
    case less_equal:
      return strict(std::less_equal{});
    case equal:
      return strict(std::equal_to{});
    case select:
      for (std::size_t i = 0; i < count; ++i)
        out[i] = std::isnan(first[i]) ? first[i] : first[i] != 0 ? second[i] : third[i];
      return;
    case negate:
      return unary(std::negate{});
    case square:
      return unary([](double a) { return a * a; });
    case sqrt:
      return unary([](double a) { return std::sqrt(a); });
    case abs:
      return unary([](double a) { return std::abs(a); });
    case floor:
      return unary([](double a) { return std::floor(a); });
    case ceil:
      return unary([](double a) { return std::ceil(a); });
    case round:
      return unary([](double a) { return std::round(a); });
    case sign:
      return unary([](double a) { return a > 0 ? 1 : a < 0 ? -1 : a; });
    case exp:
      return elementary::exp(first, out, count);
    case log:
      return elementary::log(first, out, count);
    case log2:
      return elementary::log2(first, out, count);
    case log10:
      return elementary::log10(first, out, count);
    case sin:
      return elementary::sin(first, out, count);
    case cos:
      return elementary::cos(first, out, count);
    case tan:
      return elementary::tan(first, out, count);
    case asin:
      return elementary::asin(first, out, count);
    case acos:
      return elementary::acos(first, out, count);
    case atan:
      return elementary::atan(first, out, count);
    case sinh:
      return elementary::sinh(first, out, count);
    case cosh:
      return elementary::cosh(first, out, count);
    case tanh:
      return elementary::tanh(first, out, count);
    case erf:
      return elementary::erf(first, out, count);
    case weierstrass:
      return elementary::weierstrass(operation.number, first, out, count);
  }
}

Formulas::Formulas(const std::vector<std::string>& texts, const std::vector<std::string>& variables)
    : program_(std::make_shared<Program>(compile(texts, variables))) {}

std::size_t Formulas::size() const { return program_->results.size(); }

std::size_t Formulas::cost() const { return program_->operations.size(); }

bool Formulas::uses(std::size_t variable) const {
  return std::any_of(program_->operations.begin(), program_->operations.end(),
                     [=](const Operation& operation) {
                       return operation.what == Operator::variable &&
                              operation.number == static_cast<double>(variable);
                     });
}

// Each operation runs over a block of points, which spreads the cost of interpreting it.
void Formulas::evaluate(std::span<const double> points, std::span<double> values) const {
  const auto& [variables, operations, results] = *program_;
  const std::size_t count = values.size() / results.size();
  constexpr std::size_t kCachedValues = 16'384;
  const std::size_t block =
      std::min(count, std::clamp<std::size_t>(kCachedValues / operations.size(), 16, 128));
  std::vector<double> rows(operations.size() * block);
  double* const base = rows.data();

  for (std::size_t first = 0; first < count; first += block) {
    const std::size_t size = std::min(block, count - first);
    double* row = base;
    for (const Operation& operation : operations) {
      const auto [a, b, c] = operation.arguments;
      if (operation.what == Operator::variable) {
        const double* column =
            &points[first * variables + static_cast<std::size_t>(operation.number)];
        for (std::size_t i = 0; i < size; ++i) row[i] = column[i * variables];
      } else if (operation.what != Operator::constant) {
        apply(operation, {base + a * block, base + b * block, base + c * block}, row, size);
      } else if (first == 0) {
        std::fill_n(row, size, operation.number);
      }
      row += block;
    }
    for (std::size_t k = 0; k < results.size(); ++k) {
      const double* result = base + results[k] * block;
      for (std::size_t i = 0; i < size; ++i) values[(first + i) * results.size() + k] = result[i];
    }
  }
}

void Formulas::enclose(std::span<const Interval> box, std::span<Interval> ranges) const {
  std::vector<Interval> rows;
  rows.reserve(cost());
  for (const Operation& operation : program_->operations) {
    const auto [a, b, c] = operation.arguments;
    if (operation.what == Operator::constant) {
      rows.push_back({operation.number, operation.number});
    } else if (operation.what == Operator::variable) {
      rows.push_back(box[static_cast<std::size_t>(operation.number)]);
    } else {
      rows.push_back(apply(operation, rows[a], rows[b], rows[c]));
    }
  }
  for (std::size_t k = 0; k < size(); ++k) ranges[k] = rows[program_->results[k]];
}

void refuse_chained_comparisons(std::string_view text) {
  std::vector<bool> compared{false};  // For each open parenthesis.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '(') {
      compared.push_back(false);
    } else if (c == ')' && compared.size() > 1) {
      compared.pop_back();
    } else if (std::string_view("<>=!").find(c) != std::string_view::npos) {
      if (text.substr(at + 1).starts_with('=')) ++at;
      if (compared.back()) {
        throw InvalidInput(fmt::format(
            "the formula \"{:.200}\" chains two comparisons; write a < x && x < b, not a < x < b",
            text));
      }
      compared.back() = true;
    } else if (std::string_view("&|?:,").find(c) != std::string_view::npos) {
      compared.back() = false;
    }
  }
}

double evaluate_in_n(const std::string& text, double n) {
  double value = 0;
  Formulas({text}, {"n"}).evaluate({&n, 1}, {&value, 1});
  return value;
}

}  // namespace mlpfleet::sim
