#!/bin/bash
# Prints how long each planted fault takes to be caught, by its fuzz target and by its property suite.
# Each run starts from nothing: no corpus and no stored case.
#
# usage: scripts/planted-faults.sh [PATTERN]     only the faults whose names match
# LIMIT is the time for each, in seconds (60). With ARTIFACTS, libFuzzer's files are kept in that folder.
set -euo pipefail
cd "$(dirname "$0")/.."
limit=${LIMIT:-60}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo fuzz build -s none -O --codegen-units 16 --features planted-faults --target-dir fuzz/target/planted
fuzzers=$(dirname fuzz/target/planted/*/release/remat)
suites=$(cargo test --release -p mirsmith-proptests --features planted-faults --no-run 2>&1 | grep -o 'target/[^)]*/mirsmith_proptests-[^)]*')

# Runs a command, and prints its time if its output shows a failed check.
time_to_catch() {
  local start=$EPOCHREALTIME
  timeout "$limit" "$@" >"$scratch/log" 2>&1 || true
  if grep -q '^# RUN: ' "$scratch/log"; then
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.1f s", end - start }'
  else
    echo MISSED
  fi
}

row() { printf '%-38s %-13s %8s   %-26s %8s\n' "$@"; }
row fault target time suite time
while read -r fault target suite _; do
  [[ $fault != \#* && $fault =~ ${1:-.} ]] || continue
  export MIRSMITH_FAULT=$fault
  artifacts=${ARTIFACTS:-$scratch}/$fault/$target
  mkdir -p "$artifacts"
  by_fuzzer=$(time_to_catch "$fuzzers/$target" -seed=1 -artifact_prefix="$artifacts/")
  by_suite=$(PROPTEST_CASES=1000000000 time_to_catch "$suites" --exact "$suite" --nocapture)
  row "$fault" "$target" "$by_fuzzer" "$suite" "$by_suite"
done <scripts/planted-faults.tsv | tee "$scratch/table"
! grep -q MISSED "$scratch/table"
