#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/update.hpp"

namespace mlpfleet::kernels::gpu {

/// One parameter with its moments, in registers.
struct Parameter {
  Scalar weight;
  Moments<Scalar> moments;

  MLPFLEET_DEVICE static Parameter load(const ParameterRows& at) {
    return {*at.weights, {*at.first_moment, *at.second_moment}};
  }
  MLPFLEET_DEVICE void update(float gradient, const Update& rule) {
    weight = updated(weight, Scalar(gradient), moments, rule);
  }
  MLPFLEET_DEVICE void store(const ParameterRows& at) const {
    *at.weights = weight.value;
    *at.first_moment = moments.first.value;
    *at.second_moment = moments.second.value;
  }
};

/// Whether `quick_gain` serves all the second moments that were added: each must be 0, or away from
/// the ends of the floats' range. Floats that are not negative have the order of their bits.
class QuickGainCheck {
 public:
  MLPFLEET_DEVICE explicit QuickGainCheck(float epsilon)
      : least_(bits_of(epsilon) - 1), most_(bits_of(epsilon)) {}

  MLPFLEET_DEVICE void add(float second) {
    const unsigned below = bits_of(second) - 1;  // 0 wraps round to the top.
    least_ = below < least_ ? below : least_;
    most_ = bits_of(second) > most_ ? bits_of(second) : most_;
  }
  [[nodiscard]] MLPFLEET_DEVICE bool passes() const {
    return least_ >= bits_of(0x1p-100F) && most_ <= bits_of(0x1p100F);
  }

 private:
  MLPFLEET_DEVICE static unsigned bits_of(float value) { return reinterpret_bits<unsigned>(value); }

  unsigned least_;
  unsigned most_;
};

/// `adam_gain`, bit for bit. These are the compiler's own steps for an IEEE root and reciprocal,
/// without the branch that it puts round each for extreme values.
MLPFLEET_DEVICE Scalar quick_gain(Scalar second, const StepCoefficients& step) {
#ifdef __CUDA_ARCH__
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(second.value, 0x1p-100F)));
  const Scalar rough = second * inverse;
  // The residual can be denormal, and must not be flushed.
  float residual;
  asm("neg.f32 %0, %1; fma.rn.f32 %0, %0, %1, %2;"
      : "=&f"(residual)
      : "f"(rough.value), "f"(second.value));
  float root;
  asm("fma.rn.f32 %0, %1, %2, %3;"
      : "=f"(root)
      : "f"(residual), "f"(0.5F * inverse), "f"(rough.value));
  const Scalar divisor = Scalar(root) + step.epsilon;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(divisor.value));
  return fnma(Scalar(inverse), fma(divisor, inverse, -1.0F), inverse);
#else
  return adam_gain(second, step);
#endif
}

/// `Parameter::update` on each. In the usual case no branch lies between them, so their long chains
/// overlap.
template <int Count>
MLPFLEET_DEVICE void update_together(Parameter (&parameters)[Count],
                                     const float (&gradients)[Count], const Update& rule) {
  Parameter observed[Count];
  QuickGainCheck check(rule.step.epsilon);
  MLPFLEET_UNROLL
  for (int i = 0; i < Count; ++i) {
    observed[i] = parameters[i];
    adam_observe(observed[i].weight, Scalar(gradients[i]), observed[i].moments, rule.step);
    check.add(observed[i].moments.second.value);
  }
  if (rule.is_plain_adam() && check.passes()) {
    MLPFLEET_UNROLL
    for (int i = 0; i < Count; ++i) {
      const auto& [weight, moments] = observed[i];
      parameters[i] = {
          adam_move(weight, moments.first, quick_gain(moments.second, rule.step), rule.step),
          moments};
    }
  } else {
    MLPFLEET_UNROLL
    for (int i = 0; i < Count; ++i) parameters[i].update(gradients[i], rule);
  }
}

/// Neighbouring parameters, in registers.
template <int Count>
struct ParameterRun {
  using Floats = Packed<float, Count>;
  Floats weights;
  Floats firsts;
  Floats seconds;

  MLPFLEET_DEVICE static ParameterRun load(const ParameterRows& at) {
    return {Floats::load(at.weights), Floats::load(at.first_moment),
            Floats::load(at.second_moment)};
  }

  MLPFLEET_DEVICE void update(const Floats& gradients, const Update& rule) {
    Parameter parameters[Count];
    MLPFLEET_UNROLL
    for (int i = 0; i < Count; ++i) parameters[i] = {weights[i], {firsts[i], seconds[i]}};
    update_together(parameters, gradients.values, rule);
    MLPFLEET_UNROLL
    for (int i = 0; i < Count; ++i) {
      weights[i] = parameters[i].weight.value;
      firsts[i] = parameters[i].moments.first.value;
      seconds[i] = parameters[i].moments.second.value;
    }
  }

  MLPFLEET_DEVICE void store(const ParameterRows& at) const {
    weights.store(at.weights);
    firsts.store(at.first_moment);
    seconds.store(at.second_moment);
  }
};

}  // namespace mlpfleet::kernels::gpu
