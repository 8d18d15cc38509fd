name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_TERM_COLOR: always

jobs:
  campaign:
    runs-on: ubuntu-latest
    # Debian has the LLVM release under test.
    container: rust:1-bookworm
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends llvm-22
      - run: cargo build --release
      - name: Fuzz one shard
        # A finding (exit code 1) is judged after the merge, which also notices a missing shard.
        run: |
          target/release/mirsmith fuzz --llc llc-22 --time 1h --seed "$GITHUB_RUN_ID" \
            --shard ${{ matrix.shard }}/4 --out results || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: results

  report:
    needs: campaign
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --release
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Restore the buckets of earlier nights
        uses: actions/cache/restore@v4
        with:
          path: known
          key: known-${{ github.run_id }}
          restore-keys: known-
      - name: Merge, and fail on a new bucket
        run: |
          mkdir -p known
          target/release/mirsmith triage shards --known known --out merged --junit merged/junit.xml
      - name: Remember the new buckets
        if: always()
        run: cp -r merged/findings/. known/
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: known
          key: known-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: merged

  proptests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: PROPTEST_CASES=20000 PROPTEST_RNG_SEED="$GITHUB_RUN_ID" cargo test --release --workspace

  fuzz-targets:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [parse, roundtrip, fold_masks, i1_copies, exec_masking, remat, reduce, pipeline, ir, run_lines, programs]
    steps:
      - uses: actions/checkout@v4
      - run: cargo install cargo-fuzz --locked
      - run: mkdir -p fuzz/corpus/parse && cp corpus/*/*/*.mir fuzz/corpus/parse
      - run: cargo fuzz run -s none ${{ matrix.target }} -- -max_total_time=1200
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: artifacts-${{ matrix.target }}
          path: fuzz/artifacts
