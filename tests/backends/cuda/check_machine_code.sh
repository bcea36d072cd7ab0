#!/usr/bin/env bash
# check_machine_code.sh ARCHITECTURE NVCC ARGUMENT...
# Compiles kernels, and fails if ptxas finds a spill, any other local memory, or double precision.
set -euo pipefail
architecture=$1
shift
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
"$@" -cubin -arch="sm_$architecture" \
  -Xptxas --warn-on-spills,--warn-on-local-memory-usage,--warn-on-double-precision-use,--warning-as-error
