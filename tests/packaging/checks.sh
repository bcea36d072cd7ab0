# shellcheck shell=bash
# What installed.sh and from_scratch.sh share. Both work in a scratch folder outside the checkout.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cmake=${CMAKE:-cmake}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() { echo "FAILED: $*" >&2 && exit 1; }

# expect PATTERN COMMAND...: the command succeeds, and its output matches.
expect() {
  local output
  output=$("${@:2}")
  grep -E "$1" <<<"$output" || fail "$2 printed: $output"
}

check_c_example() { expect 'is (1\.00|0\.9.) at the centre and 0\.0. in the corner' "$@"; }

# build_examples FOLDER CMAKE_OPTION...
build_examples() {
  cp -r "$root/examples" "$1"
  "$cmake" -S "$1" -B "$1/build" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON --log-level=WARNING "${@:2}"
  "$cmake" --build "$1/build"
  check_c_example "$1/build/example_c"
  expect 'about 2\.2' "$1/build/example_cpp"
  expect 'by 0\.0[0-4]' "$1/build/example_actor_critic"
  if grep -E '"command":.*(circle\.c|ensemble\.cpp)' "$1/build/compile_commands.json" |
    grep -E ' -(W|f|m|DMLPF)'; then
    fail "our compiler flags reached the examples"
  fi
}

# check_prefix PREFIX: through CMake and through pkg-config, static and shared.
check_prefix() {
  build_examples "examples-$(basename "$1")" -DCMAKE_PREFIX_PATH="$1"

  local -x PKG_CONFIG_PATH
  PKG_CONFIG_PATH=$(find "$1" -name pkgconfig)
  local libdir=$PKG_CONFIG_PATH/.. flags
  local compile=("${CC:-cc}" -std=c99 -Wall -Wextra -Wpedantic -Werror "$root/examples/circle.c")
  read -ra flags < <(pkg-config --cflags --libs mlpfleet_model_files)
  "${compile[@]}" "${flags[@]}" -o shared
  expect 'NEEDED.*libmlpfleet\.so\.[0-9]' readelf -d shared
  check_c_example env LD_LIBRARY_PATH="$libdir" ./shared
  read -ra flags < <(pkg-config --static --cflags --libs mlpfleet | sed 's/-lmlpfleet/-l:libmlpfleet.a/')
  "${compile[@]}" "${flags[@]}" -o static
  check_c_example ./static

  nm -DC --defined-only "$libdir"/libmlpfleet*.so | cut -s -d' ' -f3- >symbols
  if grep -vE '^(mlpf_|(typeinfo (name )?for |vtable for )?mlpfleet::)' symbols ||
    grep -E 'mlpfleet::(support|kernels|backends|nn|c_api|cuda)::' symbols; then
    fail "these symbols are exported but not public"
  fi
  grep -oE 'mlpf_[a-z_]+\(' "$root/nn/include/mlpfleet/mlpfleet.h" | tr -d '(' >declared
  if grep -vxFf symbols declared; then fail "these functions are declared but not exported"; fi
}
