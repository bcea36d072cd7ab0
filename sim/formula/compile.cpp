// muparser reads the text, and nothing else: its own arithmetic calls the C library, and takes one
// point at a time. Its postfix code is translated into a `Program`.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <tuple>

#include "mlpfleet/error.hpp"
#include "sim/formula/program.hpp"

namespace mlpfleet::sim {
namespace {

constexpr int kAnyArity = -1;

struct Function {
  const char* name;
  Operator what;
  int arity = 1;
};

constexpr auto kFunctions = std::to_array<Function>({
    {"abs", Operator::abs},
    {"acos", Operator::acos},
    {"asin", Operator::asin},
    {"atan", Operator::atan},
    {"ceil", Operator::ceil},
    {"cos", Operator::cos},
    {"cosh", Operator::cosh},
    {"erf", Operator::erf},
    {"exp", Operator::exp},
    {"floor", Operator::floor},
    {"ln", Operator::log},
    {"log", Operator::log},
    {"log10", Operator::log10},
    {"log2", Operator::log2},
    {"max", Operator::maximum, kAnyArity},
    {"min", Operator::minimum, kAnyArity},
    {"mod", Operator::modulo, 2},
    {"pow", Operator::power, 2},
    {"round", Operator::round},
    {"sign", Operator::sign},
    {"sin", Operator::sin},
    {"sinh", Operator::sinh},
    {"sqrt", Operator::sqrt},
    {"sum", Operator::add, kAnyArity},
    {"tan", Operator::tan},
    {"tanh", Operator::tanh},
    {"W", Operator::weierstrass, 2},
});

// muparser's code names a function by its address and its data. The results are never used.
double named_function(void* /*function*/, const double* /*arguments*/, int /*count*/) { return 0; }
double minus_sign(double x) { return -x; }
double plus_sign(double x) { return x; }

class Compiler {
 public:
  explicit Compiler(const std::vector<std::string>& variables)
      : names_(variables), slots_(variables.size()) {
    program_.variables = variables.size();
    constant(0);  // Unused arguments point here.
    parser_.EnableOptimizer(false);
    parser_.ClearFun();
    parser_.ClearConst();
    parser_.ClearInfixOprt();
    parser_.DefineInfixOprt("-", minus_sign);
    parser_.DefineInfixOprt("+", plus_sign);
    parser_.DefineConst("pi", std::numbers::pi);
    parser_.DefineConst("e", std::numbers::e);
    for (const Function& function : kFunctions) {
      parser_.DefineFunUserData(function.name, named_function, const_cast<Function*>(&function));
    }
    for (std::size_t i = 0; i < variables.size(); ++i) parser_.DefineVar(variables[i], &slots_[i]);
  }

  void add_formula(const std::string& text) {
    if (text.size() > kMaxFormulaLength) {
      throw InvalidInput(fmt::format("the formula \"{:.40}...\" is longer than {} characters", text,
                                     kMaxFormulaLength));
    }
    text_ = text;
    if (text.find('\0') != std::string::npos) refuse("it holds a zero byte");
    std::string line = text;
    std::replace_if(line.begin(), line.end(), [](char c) { return c >= '\t' && c <= '\r'; }, ' ');
    try {
      parser_.SetExpr(line);
      parser_.Eval();
    } catch (const mu::ParserError& error) {
      refuse(explain(error));
    }
    if (parser_.GetNumResults() != 1)
      refuse("a comma stands outside a function; write 0.5, not 0,5");
    for (const mu::SToken* token = parser_.GetByteCode().GetBase(); token->Cmd != mu::cmEND;
         ++token) {
      translate(*token);
    }
    program_.results.push_back(pop());
  }

  Program finish() { return std::move(program_); }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InvalidInput(fmt::format("cannot read the formula \"{}\": {}", text_, cause));
  }

  [[nodiscard]] std::string explain(const mu::ParserError& error) const {
    if (text_.find("**") != std::string::npos) return "write a power as x^2, not x**2";
    if (error.GetCode() == mu::ecUNEXPECTED_VAR || error.GetCode() == mu::ecUNEXPECTED_FUN) {
      return fmt::format("an operator such as * is missing before \"{}\"", error.GetToken());
    }
    if (error.GetCode() != mu::ecUNASSIGNABLE_TOKEN) return error.GetMsg();
    std::vector<const char*> functions;
    for (const Function& function : kFunctions) functions.push_back(function.name);
    const std::string variables = names_.size() > 3
                                      ? fmt::format("{} to {}", names_.front(), names_.back())
                                      : fmt::format("{}", fmt::join(names_, ", "));
    const std::string& token = error.GetToken();
    return fmt::format("\"{}\" is unknown here. Variables: {}. Constants: pi, e. Functions: {}",
                       token.substr(0, token.find(' ')), variables, fmt::join(functions, ", "));
  }

  std::size_t pop() {
    const std::size_t top = stack_.back();
    stack_.pop_back();
    return top;
  }

  [[nodiscard]] bool is_constant(std::size_t position) const {
    return program_.operations[position].what == Operator::constant;
  }
  [[nodiscard]] double number_at(std::size_t position) const {
    return program_.operations[position].number;
  }

  /// The position of this operation, which is added unless it is there already.
  std::size_t intern(const Operation& operation) {
    const auto [entry, added] = positions_.try_emplace(
        {operation.what, operation.arguments, std::bit_cast<std::uint64_t>(operation.number)},
        program_.operations.size());
    if (added) program_.operations.push_back(operation);
    return entry->second;
  }

  std::size_t constant(double value) { return intern({.number = value}); }

  std::size_t emit(Operator what, std::size_t a, std::size_t b = 0, std::size_t c = 0,
                   double number = 0) {
    if (what == Operator::power && is_constant(b)) {
      const double exponent = number_at(b);
      if (exponent == 0.5) return emit(Operator::sqrt, a);
      if (exponent >= 1 && exponent <= 64 && exponent == std::floor(exponent)) {
        return whole_power(a, static_cast<int>(exponent));
      }
    }
    // Ranges are tighter for a square than for a product of two unrelated factors.
    if (what == Operator::multiply && a == b) return emit(Operator::square, a);
    const Operation operation{what, {a, b, c}, number};
    if (is_constant(a) && is_constant(b) && is_constant(c)) {
      return constant(apply(operation, number_at(a), number_at(b), number_at(c)));
    }
    return intern(operation);
  }

  std::size_t whole_power(std::size_t base, int exponent) {
    if (exponent == 1) return base;
    const std::size_t even = emit(Operator::square, whole_power(base, exponent / 2));
    return exponent % 2 == 0 ? even : emit(Operator::multiply, even, base);
  }

  std::size_t negation(std::size_t truth) { return emit(Operator::equal, truth, constant(0)); }

  std::size_t binary(mu::ECmdCode code, std::size_t a, std::size_t b) {
    switch (code) {
      case mu::cmADD:
        return emit(Operator::add, a, b);
      case mu::cmSUB:
        return emit(Operator::subtract, a, b);
      case mu::cmMUL:
        return emit(Operator::multiply, a, b);
      case mu::cmDIV:
        return emit(Operator::divide, a, b);
      case mu::cmPOW:
        return emit(Operator::power, a, b);
      case mu::cmLT:
        return emit(Operator::less, a, b);
      case mu::cmGT:
        return emit(Operator::less, b, a);
      case mu::cmLE:
        return emit(Operator::less_equal, a, b);
      case mu::cmGE:
        return emit(Operator::less_equal, b, a);
      case mu::cmEQ:
        return emit(Operator::equal, a, b);
      case mu::cmNEQ:
        return negation(emit(Operator::equal, a, b));
      case mu::cmLAND:
        return emit(Operator::select, a, negation(negation(b)), constant(0));
      case mu::cmLOR:
        return emit(Operator::select, a, constant(1), negation(negation(b)));
      default:
        refuse("\"=\" assigns; compare with \"==\"");
    }
  }

  std::size_t call(const mu::SToken& token) {
    const auto* function = static_cast<const Function*>(token.Fun.cb._pUserData);
    if (function == nullptr) {
      const bool minus = token.Fun.cb._pRawFun == reinterpret_cast<mu::erased_fun_type>(minus_sign);
      return minus ? emit(Operator::negate, pop()) : pop();
    }
    const int count = std::abs(token.Fun.argc);
    if (function->arity != kAnyArity && count != function->arity) {
      refuse(fmt::format("{} takes {}, not {}", function->name,
                         function->arity == 1 ? "one argument" : "two arguments", count));
    }
    const std::vector<std::size_t> arguments(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - arguments.size());
    if (function->arity == 1) return emit(function->what, arguments[0]);
    if (function->what == Operator::weierstrass) {
      const double beta = number_at(arguments[0]);
      if (!is_constant(arguments[0]) || !(beta > 0)) {
        refuse("in W(beta, x), beta must be a positive constant");
      }
      return emit(Operator::weierstrass, arguments[1], 0, 0, beta);
    }
    std::size_t result = arguments[0];
    for (int i = 1; i < count; ++i) result = emit(function->what, result, arguments[i]);
    return result;
  }

  void translate(const mu::SToken& token) {
    switch (token.Cmd) {
      case mu::cmVAL:
        return stack_.push_back(constant(token.Val.data2));
      case mu::cmVAR:
        return stack_.push_back(
            intern({.what = Operator::variable,
                    .number = static_cast<double>(token.Val.ptr - &slots_[0])}));
      case mu::cmFUNC:
        return stack_.push_back(call(token));
      // Both branches of a choice are computed, and stay on the stack above its condition.
      case mu::cmIF:
      case mu::cmELSE:
        return;
      case mu::cmENDIF: {
        const std::size_t otherwise = pop();
        const std::size_t then = pop();
        return stack_.push_back(emit(Operator::select, pop(), then, otherwise));
      }
      default: {
        const std::size_t b = pop();
        return stack_.push_back(binary(token.Cmd, pop(), b));
      }
    }
  }

  const std::vector<std::string>& names_;
  std::vector<double> slots_;
  mu::Parser parser_;
  std::string text_;
  std::vector<std::size_t> stack_;
  std::map<std::tuple<Operator, std::array<std::size_t, 3>, std::uint64_t>, std::size_t> positions_;
  Program program_;
};

}  // namespace

Program compile(const std::vector<std::string>& texts, const std::vector<std::string>& variables) {
  Compiler compiler(variables);
  for (const std::string& text : texts) compiler.add_formula(text);
  return compiler.finish();
}

}  // namespace mlpfleet::sim
