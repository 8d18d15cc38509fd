//! Exit code 0 is earned: what was not checked is never "ok".

use crate::sandbox::{Sandbox, corpus_file};

#[test]
fn a_state_on_which_only_the_input_ends_is_not_agreement() {
    let sandbox = Sandbox::with(&["loop-step.before.mir", "loop-step.after.mir"]);
    let ran = sandbox.run("equiv -mtriple=riscv64 loop-step.before.mir loop-step.after.mir");
    assert!(matches!(ran.code, 1 | 3), "{}", ran.text);
}

#[test]
fn verify_says_when_it_skipped_a_function() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mir", "name: f\nfailsVerification: true\nbody: |\n  bb.0:\n    PseudoRET implicit $x10\n");
    sandbox.run("verify a.mir").expect(3, "f: skipped");
}

#[test]
fn a_merge_that_lacks_a_shard_is_not_clean() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz -run-pass=riscv-fold-masks --seed 2 --count 64 --shard 1/2 --out one").expect(0, "");
    sandbox.run("triage one --out merged --junit junit.xml").expect(3, "of 2 shards, these are missing: 2");
    assert!(sandbox.read("junit.xml").contains("errors=\"1\""));
}

#[test]
fn a_run_that_cannot_start_leaves_no_clean_junit_file() {
    let sandbox = Sandbox::new();
    let fuzz = "fuzz -run-pass=riscv-fold-masks --seed 2 --count 64 --junit junit.xml --out one";
    sandbox.run(fuzz).expect(0, "");
    let clean = sandbox.read("junit.xml");
    for (command, why) in [(fuzz, "already holds results"), ("check --llc ./none a.ll --junit junit.xml", "cannot run")]
    {
        sandbox.write("junit.xml", &clean);
        sandbox.run(command).expect(2, why);
        assert!(sandbox.read("junit.xml").contains("the run did not finish"));
    }
}

#[test]
fn a_junit_file_does_not_replace_a_result() {
    let fuzz = "fuzz -run-pass=riscv-fold-masks --count 1 --out out --junit out/summary.json";
    Sandbox::new().run(fuzz).expect(2, "is among the results");
}

#[test]
#[ignore = "needs llc-22"]
fn one_function_that_is_compared_does_not_speak_for_the_others() {
    let sandbox = Sandbox::with(&["optw-plus-trivial.mir"]);
    sandbox.script("llc", r#"llc-22 "$@" | sed 's/= LW /= LW_NEW /'"#);
    let check = "check --llc ./llc optw-plus-trivial.mir";
    sandbox.run(check).expect(3, "not compared, by reason:\n       1  llc's output cannot be read");
    sandbox.run(&format!("{check} --min-compared 0")).expect(0, "trivial: ok (unchanged)");
}

#[test]
#[ignore = "needs llc-22"]
fn an_error_that_a_pass_raises_is_a_finding() {
    let sandbox = Sandbox::with(&["illegal-copy.mir"]);
    sandbox.run("check --llc llc-22 illegal-copy.mir").expect(1, "in postrapseudos: error: illegal VGPR to SGPR copy");
}

#[test]
#[ignore = "needs llc-22"]
fn a_campaign_says_when_it_tested_nothing_or_cannot_see() {
    let sandbox = Sandbox::new();
    let fuzz = "fuzz --llc llc-22 --count 20 --seed 1";
    sandbox.run(&format!("{fuzz} -run-pass=riscv-vector-peephole -mcpu=sifive-u74")).expect(3, "changed no function");
    sandbox
        .run(&format!("{fuzz} -run-pass=si-insert-hard-clauses -mcpu=gfx1100"))
        .expect(0, "the oracle does not see hazards");
}

#[test]
#[ignore = "needs llc-22"]
fn a_replay_that_cannot_tell_about_one_finding_is_not_clean() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.mir", corpus_file("known/riscv/optw-volatile-ld.mir"));
    sandbox.write("in/b.mir", corpus_file("known/riscv/sink-undef-copy.mir"));
    sandbox.run("triage in --llc llc-22 --out out").expect(1, "2 findings");
    // One pass is mended, and the other is gone.
    sandbox.script("llc", r#"exec llc-22 $(echo "$@" | sed 's/riscv-opt-w-instrs/none/; s/machine-sink/gone/')"#);
    sandbox.run("replay out --llc ./llc").expect(3, "0 still failing, 1 fixed, 1 unknown");
}
