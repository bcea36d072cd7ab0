// The AVX-512 kernels' own source on SIMDe's portable intrinsics, for machines without AVX-512.

#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_INLINE
#define __mmask64 __mmask64  // Or SIMDe defines it a second time, and with Clang otherwise.
#include <simde/x86/avx512.h>

namespace {

// SIMDe 0.7 lacks these.
simde__m512 masked_load(unsigned mask, const float* from) {
  simde__m512 loaded = {};
  for (int lane = 0; lane < 16; ++lane) {
    if ((mask >> lane & 1) != 0) loaded[lane] = from[lane];
  }
  return loaded;
}

void masked_store(float* to, unsigned mask, simde__m512 values) {
  for (int lane = 0; lane < 16; ++lane) {
    if ((mask >> lane & 1) != 0) to[lane] = values[lane];
  }
}

simde__m512 shuffle_in_quarters(simde__m512 a, simde__m512 b, int control) {
  simde__m512 permuted = {};
  for (int lane = 0; lane < 16; ++lane) {
    permuted[lane] = (lane % 4 < 2 ? a : b)[lane / 4 * 4 + (control >> lane % 4 * 2 & 3)];
  }
  return permuted;
}

simde__m512 shuffle_quarters(simde__m512 a, simde__m512 b, int control) {
  simde__m512 shuffled = {};
  for (int lane = 0; lane < 16; ++lane) {
    shuffled[lane] = (lane < 8 ? a : b)[(control >> lane / 4 * 2 & 3) * 4 + lane % 4];
  }
  return shuffled;
}

simde__m512 to_floats(simde__m512i integers) {
  using Integers [[gnu::vector_size(64)]] = int;
  return __builtin_convertvector(reinterpret_cast<Integers>(integers), simde__m512);
}

}  // namespace

#undef _mm512_permute_ps
#undef _mm512_shuffle_ps
#undef _mm512_shuffle_f32x4
#define _mm512_maskz_loadu_ps masked_load
#define _mm512_mask_storeu_ps masked_store
#define _mm512_shuffle_ps shuffle_in_quarters
#define _mm512_permute_ps(a, control) shuffle_in_quarters(a, a, control)
#define _mm512_shuffle_f32x4 shuffle_quarters
#define _mm512_cvtepi32_ps to_floats

// Under their own names, these would collide with the real ones.
#define Avx512 EmulatedAvx512
#define kAvx512Kernels kEmulatedAvx512Kernels
#include "kernels/cpu/avx512.cpp"
