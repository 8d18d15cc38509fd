#!/usr/bin/env bash
# Reduces one kernel with llvm-reduce and with mirsmith, with the same test, and compares them.
# FOLDER holds kernel.c and interesting.sh.
#
# usage: scripts/reduce-bench.sh MIRSMITH FOLDER     needs clang-22, llc-22 and llvm-reduce-22
set -eu
mirsmith=$(realpath "${1:?usage: $0 MIRSMITH FOLDER}")
bench=$(realpath "${2:?usage: $0 MIRSMITH FOLDER}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx950 -nogpulib -O2 -S -emit-llvm "$bench/kernel.c" -o kernel.ll
llc-22 -mcpu=gfx950 -stop-before=si-i1-copies kernel.ll -o kernel.mir

# Sets `instructions`, `blocks` and `milliseconds`, and prints them.
measure() {
  local name=$1 start
  shift
  start=$(date +%s%N)
  "$@" -mtriple=amdgcn-amd-amdhsa --test "$bench/interesting.sh" kernel.mir -o reduced.mir >log 2>&1 || { cat log; exit 1; }
  milliseconds=$((($(date +%s%N) - start) / 1000000))
  "$bench/interesting.sh" reduced.mir
  sed -n '/^body:/,$p' reduced.mir >body
  blocks=$(grep -c '^  bb\.' body)
  instructions=$(grep -v -e 'successors:' -e 'liveins:' body | grep -c '^    [^ ]')
  echo "$name: $instructions instructions in $blocks blocks, $milliseconds ms"
}

measure llvm-reduce llvm-reduce-22
limit=$milliseconds
measure mirsmith "$mirsmith" reduce
[ "$instructions" -le 20 ] && [ "$blocks" -le 6 ] && [ "$milliseconds" -le "$limit" ]
