#!/bin/bash
# Shows how well buckets follow causes. For each planted fault in a pass or the rematerializer, it
# collects unreduced failures and triages them; a bucket that two faults reach mixes causes.
#
# usage: scripts/triage-planted.sh MIRSMITH [PATTERN]     MIRSMITH is built with the feature planted-faults
# EACH is the most failures for one fault (12), out of SAMPLE generated functions (1500).
set -euo pipefail
mirsmith=$(realpath "${1:?usage: $0 MIRSMITH [PATTERN]}")
table=$(realpath "$(dirname "$0")/planted-faults.tsv")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

declare -A passes=([fold_masks]=riscv-fold-masks [i1_copies]=si-i1-copies [exec_masking]=si-optimize-exec-masking-pre-ra [remat]="remat -mcpu=gfx900")
while read -r fault target _; do
  [[ -n ${passes[$target]:-} && $fault =~ ${2:-.} ]] || continue
  # shellcheck disable=SC2086
  [ -e "$target.mir" ] || "$mirsmith" gen -run-pass=${passes[$target]} --shape edge --seed 1 --count "${SAMPLE:-1500}" >"$target.mir"
  export MIRSMITH_FAULT=$fault
  mkdir "$fault"
  { "$mirsmith" check --states 4 "$target.mir" || true; } |
    sed -nE "s/^$target.mir: f([0-9]+): (miscompile|verifier|crash|invariant):.*/\1/p" >failing
  for index in $(head -n "${EACH:-12}" failing); do
    awk -v wanted="$index" 'NR <= 2 || seen == wanted { print } /^\.\.\.$/ { seen++ }' seen=0 "$target.mir" >"$fault/$index.mir"
  done
  "$mirsmith" triage "$fault" --states 4 --out "$fault.out" >/dev/null || true
  for bucket in "$fault.out"/findings/*/; do
    [ -d "$bucket" ] && echo "$(basename "$bucket") $fault"
  done
done <"$table" >buckets || true

echo "$(find . -maxdepth 2 -path './*/[0-9]*.mir' | wc -l) failures of $(cut -d ' ' -f 2 buckets | sort -u | wc -l) faults" \
  "fall into $(cut -d ' ' -f 1 buckets | sort -u | wc -l) buckets. These hold more than one fault:"
awk '{ faults[$1] = faults[$1] " " $2; count[$1]++ } END { for (id in count) if (count[id] > 1) print "  " id ":" faults[id] }' buckets | sort
