#!/usr/bin/env bash
# Builds what check.sh runs, and puts it with its libraries into build-packed/. A GPU machine then
# needs nothing but the driver, cuBLAS, and a C library no older than this one's.
#
#   bench/gpu/pack.sh ARCHITECTURE    such as 90 for an H100, or native
set -euo pipefail
cd "$(dirname "$0")/../.."
architecture=${1:?give the architecture of the card, such as 90}
tree=build-packing
packed=build-packed

# An RPATH, unlike a RUNPATH, also finds the libraries' own libraries.
# shellcheck disable=SC2016
cmake --preset test -B $tree --log-level=NOTICE -DCMAKE_CUDA_ARCHITECTURES="$architecture" \
  -DCMAKE_CUDA_FLAGS=-lineinfo -DMLPFLEET_MPI=OFF \
  -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON -DCMAKE_INSTALL_RPATH='$ORIGIN/lib' \
  -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags
cmake --build $tree --parallel "$(nproc)" --target mlpfleet_tool gpu_probe card_tests

rm -rf $packed
mkdir -p $packed/lib
for program in $tree/mlpfleet $tree/bench/gpu/gpu_probe $tree/tests/backends/cuda/card_tests; do
  strip -o "$packed/${program##*/}" "$program"
  ldd "$program" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $3 }' |
    xargs -r cp -t $packed/lib
done
strip --strip-unneeded $packed/lib/libstdc++*
du -sh $packed
