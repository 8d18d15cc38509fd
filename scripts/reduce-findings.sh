#!/usr/bin/env bash
# Reduces the original of each finding of finished campaigns again, checks that the result still
# fails in the same way, and prints the median size and time.
#
# usage: scripts/reduce-findings.sh MIRSMITH LLC CAMPAIGN_FOLDER...
set -eu
mirsmith=${1:?usage: $0 MIRSMITH LLC CAMPAIGN_FOLDER...}
llc=${2:?usage: $0 MIRSMITH LLC CAMPAIGN_FOLDER...}
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

instructions() { sed -n '/^body:/,$p' "$1" | grep -v -e 'successors:' -e 'liveins:' | grep -c '^    [^ ]'; }
kind() { "$mirsmith" check --llc "$llc" "$1" | sed -n '1s/^[^ ]* [^ ]* \([a-z]*\).*/\1/p'; }
median() { cut -d ' ' -f "$1" "$work/figures" | sort -n | awk '{ all[NR] = $1 } END { print all[int(NR / 2) + 1] }'; }

for original in $(find "$@" -name original.mir | sort); do
  start=$(date +%s%N)
  "$mirsmith" reduce --llc "$llc" "$original" -o "$work/reduced.mir" 2>"$work/log" || { cat "$work/log"; exit 1; }
  milliseconds=$((($(date +%s%N) - start) / 1000000))
  size=$(instructions "$work/reduced.mir")
  echo "$(basename "$(dirname "$original")"): $(instructions "$original") to $size instructions in $milliseconds ms"
  [ "$(kind "$original")" = "$(kind "$work/reduced.mir")" ] || { echo "it fails in another way"; exit 1; }
  echo "$size $milliseconds" >>"$work/figures"
done
echo "median of $(wc -l <"$work/figures") findings: $(median 1) instructions in $(median 2) ms"
[ "$(median 1)" -le 12 ] && [ "$(median 2)" -lt 3000 ]
