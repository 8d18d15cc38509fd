#!/usr/bin/env bash
# Runs the RUN lines of llvm-reduce's MIR tests with `mirsmith reduce` in its place, and FileCheck
# on the result as llc prints it. A test may fail only if docs/testing.md lists it as an exception.
#
# usage: scripts/llvm-reduce-tests.sh MIRSMITH [LLVM_TEST_FOLDER]     needs llc-22 and FileCheck-22
set -u
mirsmith=$(realpath "${1:?usage: $0 MIRSMITH [LLVM_TEST_FOLDER]}")
tests=$(realpath "${2:-${MIRSMITH_LLVM_TESTS:?name the llvm/test folder of LLVM}}")/tools/llvm-reduce/mir
manual=$(realpath "$(dirname "$0")/../docs/testing.md")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 2
mkdir bin && ln -s "$(command -v FileCheck-22)" bin/FileCheck || exit 2
PATH=$work/bin:$PATH

not() { ! "$@"; }

# Reduces, then has llc print the result with the flags that llvm-reduce would print it with.
llvm-reduce() {
  "$mirsmith" reduce "$@" || return
  local flags=() word
  for word in "$@"; do
    case $word in -mtriple=* | -simplify-mir) flags+=("$word") ;; esac
  done
  llc-22 "${flags[@]}" -run-pass=none -x mir result -o printed && mv printed result
}

passed=0 excepted=0 failed=0
for test in "$tests"/*.mir; do
  name=$(basename "$test")
  commands=$(sed -n 's/^# RUN: //p' "$test" | sed "s|%errc_ENOENT|'No such file or directory'|g; s|%s|$test|g; s|%t|result|g")
  rm -f result*
  if (set -o pipefail && eval "${commands//$'\n'/ && }") >log 2>&1; then
    passed=$((passed + 1))
  elif reason=$(grep -F "| \`$name\` |" "$manual"); then
    excepted=$((excepted + 1))
    echo "exception: $reason"
  else
    failed=$((failed + 1))
    echo "FAILED: $name"
    head -n 20 log
  fi
done
echo "$passed passed, $excepted listed exceptions, $failed failed"
[ "$failed" = 0 ] && [ "$passed" -gt 0 ]
