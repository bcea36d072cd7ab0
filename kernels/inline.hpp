#pragma once

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "fast math would change the kernels' bits, and remove the checks for NaN"
#endif

// Arithmetic that is written once is compiled for several instruction sets and for the GPU. Forced
// inlining keeps the linker from choosing one set's copy of a function for all of them.
#ifdef __CUDACC__
#define MLPFLEET_INLINE __host__ __device__ __forceinline__
#else
#define MLPFLEET_INLINE inline __attribute__((always_inline))
#endif

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define MLPFLEET_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MLPFLEET_UNROLL  // A sanitizer's checks would make unrolled code huge.
#else
#define MLPFLEET_UNROLL _Pragma("GCC unroll 32")
#endif
