#!/usr/bin/env bash
# Prints the table of docs/coverage.md from the results of a campaign over every pass.
#
# usage: scripts/coverage.sh CAMPAIGN_FOLDER     needs jq
set -euo pipefail
jq -r '
  def percent($part; $whole): (1000 * $part / $whole | round) as $n | "\($n / 10 | floor).\($n % 10)%";
  def cells($target):
    (map(select(.target == $target)) | first) as $row
    | if $row == null or $row.functions == 0 then "| | "
      elif $row.changed == 0 then "| none | "
      else "| \(percent($row.changed; $row.functions)) | \(percent($row.changed_compared; $row.changed)) "
      end;
  def changes: any(.changed > 0);
  def exercised($target):
    map(select(.target == $target and (.pass | IN("pipeline", "from-ir", "global-isel") | not)))
    | "\(map(select(.changed > 0 and 20 * .changed >= .functions and 10 * .changed_compared >= 9 * .changed)) | length) of \(length)";

  .passes | group_by(.pass) as $passes
  | "Well exercised are \(exercised("riscv")) passes on RISC-V and \(exercised("amdgpu")) on AMDGPU.",
    "",
    "| Pass | RISC-V: changed | of those, compared | AMDGPU: changed | of those, compared |",
    "| --- | ---: | ---: | ---: | ---: |",
    ($passes[] | select(changes) | "| `\(.[0].pass)` \(cells("riscv"))\(cells("amdgpu"))|"),
    "",
    "These passes changed nothing: \($passes | map(select(changes | not) | "`\(.[0].pass)`") | join(", "))."
' "${1:?usage: $0 CAMPAIGN_FOLDER}/summary.json"
