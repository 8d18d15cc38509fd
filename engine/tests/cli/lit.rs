//! Lit tests as they are written.

use crate::sandbox::{Sandbox, corpus_file};

const BUGGY: &str = "llc -mtriple=riscv64 -mattr=+v -run-pass=riscv-vector-peephole";
const SOUND: &str = "llc -mtriple=riscv64 -mattr=+v -run-pass=none";

/// A function that the first command miscompiles, under these RUN lines.
fn test(run_lines: &[&str]) -> String {
    let text = corpus_file("found/riscv/peep-vmv-reduction-tail.mir");
    let head: String = run_lines.iter().map(|line| format!("# RUN: {line}\n")).collect();
    head + "#--- part.mir\n" + &text[text.find("---").unwrap()..]
}

#[test]
#[ignore = "needs llc-22"]
fn every_llc_command_counts_wherever_it_stands() {
    let scripts = [
        format!("mkdir -p %t && {SOUND} %s -o - | FileCheck %s\n# RUN: {BUGGY} %s"),
        format!("sed s/NOTHING/X/g %s | {BUGGY} -x mir"),
        format!("split-file %s %t\n# RUN: {BUGGY} %t/part.mir"),
        format!("{SOUND} %s -o %t.mir\n# RUN: %if !asserts %{{ {BUGGY} %t.mir %}}"),
    ];
    let sandbox = Sandbox::new();
    for script in scripts {
        sandbox.write("t.mir", test(&[&script]));
        sandbox.run("check --llc llc-22 t.mir").expect(1, "miscompile in riscv-vector-peephole");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn what_is_not_run_is_counted_and_named() {
    let (sandbox, sound) = (Sandbox::new(), format!("{SOUND} %s"));
    sandbox.write("tests/a.mir", test(&[&sound, &sound, &format!("not {BUGGY} %s"), "llc -mtriple=x86_64 %s"]));
    let counts = "1 run, 1 repeated, 1 expected to fail, 1 for other backends, 0 skipped";
    sandbox.run("check --llc llc-22 tests").expect(0, counts);
    assert!(!sandbox.path("mirsmith-out").exists());

    sandbox.write("tests/b.mir", test(&["touch ran", &format!("awk 1 %s | {BUGGY}")]));
    sandbox.run("check --llc llc-22 tests").expect(3, "skipped: tests/b.mir:2: its input passes through `awk`");
    sandbox.run("check --llc llc-22 tests --shard 1/2").expect(0, counts);
    assert!(!sandbox.path("ran").exists());

    sandbox.write("c.mir", test(&[&format!("{SOUND} -no-such-option %s")]));
    sandbox.run("check --llc llc-22 c.mir").expect(2, "Unknown command line argument '-no-such-option'");
}

#[test]
#[ignore = "needs llc-22"]
fn results_that_nothing_reads_are_observed() {
    let sandbox = Sandbox::with(&["no-terminator.mir"]);
    sandbox.run("check --llc llc-22 no-terminator.mir").expect(0, "1 changed, 1 compared");
    sandbox.script("llc", r#"llc-22 "$@" | sed 's/%x, %a, 1,/%a, %a, 1,/'"#);
    sandbox.run("check --llc ./llc no-terminator.mir").expect(1, "miscompile");
}

#[test]
#[ignore = "needs llc-22 and opt-22"]
fn ir_is_followed_through_opt() {
    let sandbox = Sandbox::new();
    let run = "; RUN: opt -mtriple=riscv64 -passes=globaldce %s | llc -O1";
    sandbox.write(
        "t.ll",
        format!("{run}\ndefine i64 @f(i64 %a) {{\n ret i64 %a\n}}\ndefine internal void @g() {{\n ret void\n}}\n"),
    );
    sandbox.run("check --llc llc-22 t.ll").expect(0, "1 function: 1 changed, 1 compared");
}
