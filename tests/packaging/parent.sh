#!/usr/bin/env bash
# parent.sh FINGERPRINT: the library gives that program's bits inside a project with fast math.
expected=$("$1")
source "$(dirname "$0")/checks.sh"

"$cmake" -S "$root/tests/packaging/parent" -B build --log-level=WARNING
"$cmake" --build build
expect "^$expected\$" build/fingerprint
