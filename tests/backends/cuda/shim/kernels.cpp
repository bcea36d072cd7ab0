// The kernels' own source, compiled for the CPU.

#include "kernels/cuda/elementwise.cu"
#include "kernels/cuda/fleet.cu"
#include "kernels/cuda/products.cu"
