#!/usr/bin/env bash
# Builds the working tree with conda-forge's newest compilers, CMake and libraries, without unity
# builds, and under the flags of a careless parent project. Runs the tests there, and compares the
# bits with those of ./run test's build. It needs micromamba and a quarter of an hour, so it is run by hand.
#
# toolchains.sh [g++] [clang++]    both by default; KEEP=FOLDER keeps the packages and the builds
source "$(dirname "$0")/checks.sh"
work=${KEEP:-$scratch}
reference=$root/build
[[ -x $reference/tests/backends/fingerprint ]] || fail "run ./run test first"

if [[ ! -d $work/forge ]]; then
  micromamba create -qy -p "$work/forge" -f "$root/environment.yml" clangxx pandas pytest
  "$work/forge/bin/python" -m pip install -q nanobind safetensors
fi

# bits_of BUILD_FOLDER PYTHON: what the library, the command and the module compute.
bits_of() {
  "$1/tests/backends/fingerprint"
  rm -rf study model.safetensors
  "$1/mlpfleet" study quick --out study >/dev/null 2>&1
  "$1/mlpfleet" sample C5 --size 500 >sample.csv
  "$1/mlpfleet" train sample.csv --target label --out model.safetensors >/dev/null 2>&1
  "$1/mlpfleet" predict model.safetensors sample.csv | cat - study/{runs,rates}.csv | sha256sum
  PYTHONPATH=$1/python "$2" -c '
import hashlib, mlpfleet
x, y = mlpfleet.Scenario("A3").sample(500)
model = mlpfleet.MLPClassifier(random_state=0).fit(x, y)
print(hashlib.sha256(model.predict_proba(x)).hexdigest())'
}
expected=$(bits_of "$reference" "$reference/venv/bin/python")

"$root/tests/packaging/parent.sh" "$reference/tests/backends/fingerprint"

(($#)) || set -- g++ clang++
for compiler; do
  build=$work/$compiler
  in_forge=(micromamba run -p "$work/forge" env CC=gcc CXX="$compiler")
  "${in_forge[@]}" cmake -S "$root" -B "$build" --preset test --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=OFF -DCMAKE_CXX_FLAGS='-ffast-math -march=native' \
    -DMLPFLEET_BUILD_PYTHON=ON -DMLPFLEET_CUDA=OFF
  "${in_forge[@]}" cmake --build "$build" --parallel "$(nproc)" -- -k 0
  # No program built with -march=native runs on an older CPU.
  "${in_forge[@]}" ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure \
    --exclude-regex WithoutAvx
  diff <(echo "$expected") <(bits_of "$build" "$work/forge/bin/python") ||
    fail "$compiler gives other bits"
  echo "PASSED: $("$work/forge/bin/$compiler" --version | head -1)"
done
