#!/usr/bin/env bash
# check_neon.sh FINGERPRINT FOLDER: cross-compiles the library for AArch64 in FOLDER, and checks
# under emulation that NEON gives this machine's bits.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
if ! command -v aarch64-linux-gnu-g++ || ! command -v qemu-aarch64; then
  echo "skipped: this needs aarch64-linux-gnu-g++ and qemu-aarch64"
  exit 77
fi
cmake -S "$root/tests/fingerprint" -B "$2" -G Ninja --log-level=WARNING \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_EXE_LINKER_FLAGS=-static -DMLPFLEET_WARNINGS_AS_ERRORS=ON
cmake --build "$2"
expected=$("$1" portable)
actual=$(qemu-aarch64 "$2/fingerprint" neon)
echo "portable $expected, neon $actual"
[[ $actual == "$expected" ]]
