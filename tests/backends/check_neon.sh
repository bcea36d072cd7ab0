#!/usr/bin/env bash
# check_neon.sh FINGERPRINT FOLDER: cross-compiles the library for AArch64 in FOLDER, and checks
# under emulation that NEON gives this machine's bits.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
if ! command -v aarch64-linux-gnu-g++ || ! command -v qemu-aarch64; then
  echo "skipped: this needs aarch64-linux-gnu-g++ and qemu-aarch64"
  exit 77
fi
mkdir -p "$2" && cd "$2"
# CMake only lists the instruction sets. One unit without optimisation holds all but the kernels
# under test, which saves a minute.
cmake -S "$root" -B listed -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux \
  -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DMLPFLEET_{BUILD_TOOL,INSTALL,MODEL_FILES,CUDA,BASELINES}=OFF
printf '#include "%s"\n' "$PWD"/listed/kernels/instruction_sets.cpp \
  "$root"/support/{parallel,process,resources}.cpp "$root"/backends/{,cpu/,host/}*.cpp \
  "$root"/kernels/cpu/portable.cpp "$root"/tests/{helpers/problems,fingerprint/fingerprint}.cpp >rest.cpp
flags=(-std=c++23 -ffp-contract=off -Wall -Wextra -Werror -Wno-missing-field-initializers
  -I"$root" -I"$root"/{support,kernels,backends}/include)
aarch64-linux-gnu-g++ "${flags[@]}" -O2 -c "$root/kernels/cpu/neon.cpp"
aarch64-linux-gnu-g++ "${flags[@]}" -static rest.cpp neon.o -o fingerprint
expected=$("$1" portable)
actual=$(qemu-aarch64 ./fingerprint neon)
echo "portable $expected, neon $actual"
[[ $actual == "$expected" ]]
