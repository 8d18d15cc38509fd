//! `mirsmith fuzz` and `mirsmith gen`.

use crate::sandbox::{Sandbox, signal, wait_until};

pub const PEEPHOLE: &str = "fuzz --llc llc-22 -run-pass=riscv-vector-peephole --seed 1";

#[test]
fn the_built_in_passes_are_clean_and_the_summary_adds_up() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --count 250 --seed 3 --junit junit.xml").expect(0, "no findings");
    let summary = sandbox.json("mirsmith-out/summary.json");
    assert_eq!((&summary["format"], &summary["seed"], &summary["functions"]), (&2.into(), &3.into(), &250.into()));
    for key in ["functions", "rejected", "changed", "compared", "inconclusive"] {
        let sum: u64 = summary["passes"].as_array().unwrap().iter().map(|pass| pass[key].as_u64().unwrap()).sum();
        assert_eq!(summary[key], sum, "{key}");
    }
    assert!(summary["compared"].as_u64().unwrap() > 225 && summary["changed"].as_u64().unwrap() > 100, "{summary}");
    assert!(sandbox.read("junit.xml").contains("failures=\"0\""));

    // Results are never overwritten.
    sandbox.run("fuzz --count 1 --out mirsmith-out").expect(2, "already holds results");
    sandbox.run("fuzz --count 5").expect(0, "mirsmith-out-2");
    assert_eq!(sandbox.json("mirsmith-out/summary.json"), summary);
}

#[test]
fn a_campaign_that_checks_nothing_does_not_look_clean() {
    Sandbox::new().run("fuzz --count 0").expect(3, "nothing could be compared");
}

#[test]
fn gen_prints_what_check_can_run() {
    let sandbox = Sandbox::new();
    for flags in [
        "'-passes=require<machine-loops>,machine-function(si-i1-copies)'",
        "-run-pass=riscv-fold-masks --llvm 18",
        "-run-pass=si-i1-copies -mcpu=gfx1100",
        "-run-pass=remat",
    ] {
        let printed = sandbox.run(&format!("gen {flags} --seed 5 --count 6")).expect(0, "name: f5").text;
        assert_eq!(printed, sandbox.run(&format!("gen {flags} --seed 5 --count 6")).text);
        sandbox.write("cases.mir", printed);
        sandbox.run("check cases.mir --states 4").expect(0, " 0 rejected, 0 failed");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn findings_are_the_same_on_any_number_of_cores_and_reproduce() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("{PEEPHOLE} --count 1500 --jobs 1 --out one"))
        .expect(1, "miscompile in riscv-vector-peephole");
    sandbox.run(&format!("{PEEPHOLE} --count 1500 --jobs 3 --out three")).expect(1, "miscompile");
    assert_eq!(sandbox.buckets("one"), sandbox.buckets("three"));
    for (id, _) in sandbox.buckets("one") {
        let reduced = format!("findings/{id}/reduced.mir");
        assert_eq!(sandbox.read(&format!("one/{reduced}")), sandbox.read(&format!("three/{reduced}")));
        let kind = sandbox.json(&format!("one/findings/{id}/finding.json"))["kind"].as_str().unwrap().to_owned();
        sandbox.run(&format!("check --llc llc-22 one/{reduced}")).expect(1, &kind);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_wrong_pass_or_processor_is_an_error_at_the_start() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --llc llc-22 -run-pass=riscv-vector-peepole").expect(2, "did you mean `riscv-vector-peephole`?");
    sandbox.run("fuzz --llc llc-22 -run-pass=pipelin").expect(2, "did you mean `pipeline`?");
    sandbox.run("fuzz --llc llc-22 -mcpu=gfx9000").expect(2, "gfx9000");
    assert!(!sandbox.path("mirsmith-out").exists());
}

#[test]
#[ignore = "needs llc-18"]
fn against_tells_text_from_behaviour() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz -run-pass=riscv-fold-masks --llvm 18 --against llc-18 --count 100 --seed 1 --out out");
    let against = &sandbox.json("out/summary.json")["passes"][0]["against"];
    assert!(against["same"].as_u64().unwrap() > 90, "{against}");

    // An llc that ignores the pass differs in text; one that also changes constants differs in behaviour.
    sandbox.script("idle", r#"exec llc-18 $(echo "$@" | sed s/riscv-fold-masks/none/)"#);
    sandbox.script("wrong", r#"llc-18 "$@" | sed 's/= COPY \$x11/= COPY $x10/'"#);
    sandbox.write("cases.mir", sandbox.run("gen -run-pass=riscv-fold-masks --llvm 18 --count 10").text);
    let ran = sandbox.run("check cases.mir --against ./idle --states 4").expect(0, "differs in text only");
    assert!(!ran.text.contains("in behaviour"));
    sandbox.run("check cases.mir --against ./wrong --states 4").expect(1, "differs in behaviour");
}

#[test]
#[ignore = "needs llc-22"]
fn every_finding_reported_before_a_kill_is_on_disk() {
    let sandbox = Sandbox::new();
    let mut campaign = sandbox.start(&format!("{PEEPHOLE} --time 10m --out out"));
    wait_until(|| sandbox.read("log").matches("reduced.mir\n").count() >= 2);
    signal(&campaign, "KILL");
    campaign.wait().unwrap();
    let log = sandbox.read("log");
    for path in log.lines().map(str::trim).filter(|line| line.ends_with("/reduced.mir")) {
        sandbox.run(&format!("replay {path}")).expect(1, "still fails");
    }
    assert!(sandbox.buckets("out").len() >= 2);
    assert_eq!(sandbox.json("out/summary.json")["complete"], false);
}
