#!/usr/bin/env bash
# Builds the command and the card's tests for a GPU machine that lacks their libraries, and puts
# them with those into build-packed/. check.sh prefers what it finds there.
#
#   bench/gpu/pack.sh ARCHITECTURE    such as 90 for an H100
set -euo pipefail
cd "$(dirname "$0")/../.."
architecture=${1:?give the architecture of the card, such as 90}
tree=build-packing
packed=build-packed

# An RPATH, unlike a RUNPATH, also finds the libraries' own libraries.
# shellcheck disable=SC2016
cmake --preset test -B $tree --log-level=NOTICE -DCMAKE_CUDA_ARCHITECTURES="$architecture" \
  -DMLPFLEET_MPI=OFF -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON -DCMAKE_INSTALL_RPATH='$ORIGIN/lib' \
  -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags
cmake --build $tree --target mlpfleet_tool card_tests

rm -rf $packed
mkdir -p $packed/lib
for program in $tree/mlpfleet $tree/tests/backends/cuda/card_tests; do
  strip -o "$packed/${program##*/}" "$program"
  # The C and C++ runtimes stay the other machine's, which must be no older than these.
  ldd "$program" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|stdc\+\+|gcc_s)\.so/ { print $3 }' |
    xargs -r cp -t $packed/lib
done
du -sh $packed
