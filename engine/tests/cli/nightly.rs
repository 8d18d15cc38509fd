//! Shards, baselines, known buckets and replay.

use crate::campaigns::PEEPHOLE;
use crate::sandbox::{Sandbox, corpus_file};

#[test]
fn shards_divide_a_campaign_without_overlap() {
    let sandbox = Sandbox::new();
    let campaign = "fuzz -run-pass=riscv-fold-masks --seed 2 --count 300";
    sandbox.run(&format!("{campaign} --out whole")).expect(0, "");
    for shard in 1..=3 {
        sandbox.run(&format!("{campaign} --shard {shard}/3 --out shards/{shard}")).expect(0, "");
    }
    sandbox.run("triage shards --out merged").expect(0, "in 300 functions");
    assert_eq!(sandbox.json("merged/summary.json")["passes"], sandbox.json("whole/summary.json")["passes"]);
}

#[test]
#[ignore = "needs llc-22"]
fn merged_shards_have_the_buckets_of_one_run() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{PEEPHOLE} --count 2000 --out whole")).expect(1, "");
    for shard in 1..=4 {
        sandbox.run(&format!("{PEEPHOLE} --count 2000 --shard {shard}/4 --out shards/{shard}"));
    }
    sandbox.run("triage shards --out merged").expect(1, "in 2000 functions");
    assert_eq!(sandbox.buckets("merged"), sandbox.buckets("whole"));
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn only_what_is_new_counts() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{PEEPHOLE} --count 1000 --baseline llc-22 --out same")).expect(0, "hidden");
    sandbox.run(&format!("{PEEPHOLE} --count 1000 --baseline llc-19 --out new")).expect(1, "baseline: does not fail");
    sandbox.run(&format!("{PEEPHOLE} --count 1000 --known new --out again")).expect(0, "hidden");
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn replay_says_which_findings_are_fixed() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.mir", corpus_file("known/amdgpu/fold-readfirstlane-subreg.mir"));
    sandbox.run("triage in --llc llc-19 --llc llc-22 --out out").expect(1, "llc-22: does not fail");
    sandbox.run("replay out").expect(1, "still fails");
    sandbox.run("replay out --llc llc-22").expect(0, "1 fixed");
}

#[test]
#[ignore = "needs llc-22"]
fn an_old_bug_does_not_hide_a_new_one_that_breaks_the_same_rule() {
    let sandbox = Sandbox::new();
    sandbox.write("in/1-old.mir", corpus_file("known/riscv/peep-vmerge-avl-after-true.mir"));
    sandbox.write("in/2-new.mir", corpus_file("known/riscv/peep-vmerge-false-after-true.mir"));
    // The baseline has the bug of the first file alone.
    let body = r#"input=$(cat); case $input in *VSRL*) pass=riscv-vector-peephole;; *) pass=none;; esac
printf '%s\n' "$input" | llc-22 $(echo "$@" | sed s/riscv-vector-peephole/$pass/)"#;
    sandbox.script("baseline", body);
    sandbox.run("triage in/1-old.mir --llc llc-22 --baseline llc-22 --out old").expect(0, "hidden");
    sandbox.run("triage in --llc llc-22 --baseline ./baseline --out both").expect(1, "baseline: does not fail");
    sandbox.run("triage both --baseline llc-22 --out merged").expect(0, "hidden");
}
