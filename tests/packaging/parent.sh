#!/usr/bin/env bash
# parent.sh FINGERPRINT: the library gives that program's bits inside a project with fast math.
expected=$("$1")
source "$(dirname "$0")/checks.sh"

"$cmake" -S "$root/tests/fingerprint" -B build --log-level=WARNING \
  -DCMAKE_UNITY_BUILD=OFF -DCMAKE_CXX_FLAGS='-ffast-math -march=native'
"$cmake" --build build
expect "^$expected\$" build/fingerprint
