#!/usr/bin/env bash
# Proves and times the CUDA backend on this machine's card, and prints each result as it comes. It
# installs nothing: a stage whose tools are missing is skipped, and says so.
#
#   bench/gpu/check.sh [STAGE...]    of hashes sanitizer tests study timings peers crossover
#
# docs/cuda.md explains the variables RESULTS, LIMIT and PYTHON.
set -uo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
results=${RESULTS:-$root/results/gpu}
limit=${LIMIT:-300}
python=${PYTHON:-python3}
packed=$root/build-packed
probe=$packed/gpu_probe

note() { printf '%-36s %s\n' "$1" "$2"; }
log_of() { echo "$results/logs/${1//[^a-zA-Z0-9]/-}.log"; }

# succeeds NAME COMMAND... runs a command under the time limit, logs it, and notes a failure.
succeeds() {
  timeout --kill-after=10 "$limit" "${@:2}" >"$(log_of "$1")" 2>&1
  case $? in
    0) return ;;
    124 | 137) note "$1" "TIMED OUT after $limit s" ;;
    *) note "$1" "FAILED: $(tail -n 1 "$(log_of "$1")")" ;;
  esac
  touch "$results/failed"
  return 1
}

# The same, and notes a success too.
attempt() {
  local start=${EPOCHREALTIME/[.,]/} tenths
  succeeds "$@" || return
  tenths=$(((${EPOCHREALTIME/[.,]/} - start) / 100000))
  note "$1" "ok, $((tenths / 10)).$((tenths % 10)) s"
}

# The same, and prints the output.
show() { succeeds "$@" && cat "$(log_of "$1")"; }

stage_hashes() {
  show "underflow" "$probe" underflow
  attempt "hashes" "$probe" hashes 12 &
  attempt "hashes, wide path" env MLPFLEET_CUDA_PATH=wide "$probe" hashes 12 &
  for kib in 64 99; do
    attempt "hashes, $kib KiB plan" \
      env MLPFLEET_CUDA_PATH=fleet MLPFLEET_CUDA_SHARED_KIB=$kib "$probe" hashes 12 &
  done
  wait
}

stage_sanitizer() {
  if ! command -v compute-sanitizer >/dev/null; then
    note "compute-sanitizer" "skipped: not on the PATH"
    return
  fi
  for kib in "" 64 99; do
    for check in memcheck racecheck initcheck synccheck; do
      attempt "$check${kib:+, $kib KiB plan}" env MLPFLEET_CUDA_SHARED_KIB="$kib" \
        compute-sanitizer --tool $check --error-exitcode 1 "$probe" brief &
    done
  done
  attempt "memcheck, a full card" compute-sanitizer --error-exitcode 1 "$probe" hashes 1 &
  wait
}

stage_tests() { attempt "tests on the card" "$packed/card_tests" --gtest_brief=1; }

stage_study() {
  local study=("$packed/mlpfleet" study) studies=$results/studies
  rm -rf "$studies"
  attempt "quick on the CPU" "${study[@]}" quick --backend cpu --out "$studies/cpu" &&
    attempt "quick on the card" "${study[@]}" quick --backend cuda --out "$studies/cuda" &&
    attempt "the same runs.csv" cmp "$studies/cpu/runs.csv" "$studies/cuda/runs.csv" &&
    attempt "published on the card" "${study[@]}" published --backend cuda --out "$studies/published"
}

# The thesis's networks as WIDTH:DEPTH:SAMPLES, in fleets; and wide ones, alone.
thesis=(18:11:4096 23:11:8192 30:12:16384 38:13:32768 49:14:65536 62:15:131072)
wide=(256 1024 4096)
fleet=528

# layers_of INPUTS WIDTH DEPTH CLASSES
layers_of() { echo "$1$(for ((layer = 0; layer < $3; ++layer)); do printf ,%s "$2"; done),$4"; }

# time_shape NAME LAYERS BATCH SAMPLES NETWORKS
time_shape() { succeeds "time $1" "$probe" time "${@:2}" && note "$1" "$(xargs <"$(log_of "time $1")")"; }

stage_timings() {
  local shape width depth samples batch
  echo "Microseconds per step of one network. A training is a whole one, with skipping."
  for shape in "${thesis[@]}"; do
    IFS=: read -r width depth samples <<<"$shape"
    time_shape "${width}x$depth, $fleet networks" "$(layers_of 1 "$width" "$depth" 2)" 128 "$samples" $fleet
  done
  for width in "${wide[@]}"; do
    for batch in 128 4096; do
      time_shape "${width}x3, batch $batch" "$(layers_of "$width" "$width" 3 10)" $batch 0 1
    done
  done
}

stage_peers() {
  local shape width depth peer options=(--networks "$fleet" --steps 8 --seconds 0.1)
  for shape in "${thesis[@]}"; do
    IFS=: read -r width depth _ <<<"$shape"
    options+=(--layers "$(layers_of 1 "$width" "$depth" 2)")
  done
  echo "Microseconds per step of one network, in fp32, at the thesis's six shapes."
  for peer in jax torch; do
    if ! "$python" -c "import importlib.util as u; exit(not u.find_spec('$peer'))"; then
      note $peer "skipped: $python lacks it"
    elif succeeds $peer "$python" "$root/bench/peers/${peer}_peer.py" "${options[@]}"; then
      note $peer "$(grep -oP '"us_per_step": \K[0-9]+[.][0-9]{1,3}' "$(log_of $peer)" | xargs)"
    fi
  done
}

stage_crossover() { show "crossover" "$probe" crossover; }

(($#)) || set -- hashes sanitizer tests study timings peers crossover
for stage; do
  declare -F "stage_$stage" >/dev/null || { echo "check: there is no stage '$stage'" >&2 && exit 2; }
done
[[ -x $probe ]] || "$root/bench/gpu/pack.sh" native || exit 1
mkdir -p "$results/logs" && rm -f "$results/failed" || exit 1
echo "The logs are in $results/logs."
show "first contact" "$probe" brief || exit 1
for stage; do "stage_$stage"; done
[[ ! -e $results/failed ]]
