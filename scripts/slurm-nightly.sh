#!/bin/bash
# Submits one night's campaign to Slurm: an array of shards, then a job that merges them.
#
#   scripts/slurm-nightly.sh DIR SHARDS CPUS FUZZ_FLAG...
#
# Every node must see DIR, and have mirsmith on PATH. A night's results and logs go to DIR/<seed>, and its new findings are
# added to DIR/known. The merge job exits with 0 for a clean night, 1 for a new finding, and 3 if a shard is
# missing or unfinished, or too little was compared.
set -euo pipefail

submit() {
  local dir=$1 shards=$2 cpus=$3 script seed array merge
  shift 3
  script=$(realpath "$0")
  seed=$(date +%Y%m%d%H%M%S)
  mkdir -p "$dir/known"
  cd "$dir"
  mkdir "$seed" "$seed"/{shards,logs}
  # mirsmith refuses a folder that already holds results, so a requeued job could not run.
  array=$(sbatch --parsable --no-requeue --job-name=mirsmith-shard --array="1-$shards" --cpus-per-task="$cpus" \
    --chdir="$OLDPWD" --output="$PWD/$seed/logs/%a.log" "$script" --shard "$PWD" "$seed" "$shards" "$@")
  # With several clusters, sbatch prints "job;cluster".
  merge=$(sbatch --parsable --no-requeue --job-name=mirsmith-merge --dependency="afterany:${array%%;*}" \
    --output="$seed/logs/merge.log" "$script" --merge "$seed")
  echo "job ${merge%%;*} will write $PWD/$seed/merged/report.html"
}

# Runs in the folder that the user submitted from, so that relative paths in the flags keep their meaning.
shard() {
  local dir=$1 seed=$2 shards=$3 index=$SLURM_ARRAY_TASK_ID status=0
  shift 3
  mirsmith fuzz "$@" --seed "$seed" --shard "$index/$shards" --jobs "$SLURM_CPUS_PER_TASK" \
    --known "$dir/known" --out "$dir/$seed/shards/$index" || status=$?
  # A finding is not a failure of the shard. The merge reports it.
  ((status <= 1)) || exit "$status"
}

merge() {
  local seed=$1 status=0
  mirsmith triage "$seed/shards" --known known --out "$seed/merged" --junit "$seed/merged/junit.xml" || status=$?
  if [ -d "$seed/merged/findings" ]; then
    cp -r "$seed/merged/findings/." known/
  fi
  exit "$status"
}

case ${1:-} in
  --shard) shard "${@:2}" ;;
  --merge) merge "${@:2}" ;;
  *)
    if (($# < 3)) || [[ ! $2 =~ ^[1-9][0-9]*$ || ! $3 =~ ^[1-9][0-9]*$ ]]; then
      echo "usage: $0 DIR SHARDS CPUS FUZZ_FLAG..." >&2
      exit 2
    fi
    submit "$@"
    ;;
esac
