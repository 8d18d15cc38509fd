//! `--known` and `--baseline` hide old bugs and no new one, and no file is lost.

use crate::sandbox::{Sandbox, corpus_file, repository};

#[test]
#[ignore = "needs llc-22"]
fn two_bugs_in_one_rewrite_are_told_apart_and_one_bug_is_not_split_by_its_reader() {
    let sandbox = Sandbox::with(&["known-a.mir", "known-b.mir", "night1.mir", "night2-vmv.mir", "night2-volatile.mir"]);
    sandbox
        .run("triage night1.mir --llc llc-22 --out a")
        .expect(1, "undefined result: ")
        .expect(1, "(VMERGE is removed)");
    sandbox
        .run("triage known-a.mir night2-vmv.mir night2-volatile.mir --llc llc-22 --known a")
        .expect(0, "3 failures hidden");
    sandbox
        .run("triage known-b.mir --llc llc-22 --known a")
        .expect(1, "wrong result: ")
        .expect(1, "(VMERGE is removed");
}

/// An llc whose `machine-cse` ends with `last_words` on each function that holds `word`.
fn crashing(sandbox: &Sandbox, name: &str, word: &str, last_words: &str) {
    let body = format!(
        r#"input=$(cat); case "$*$input" in *machine-cse*{word}*) printf '{last_words}\n' >&2; kill -SEGV $$;; esac
printf '%s\n' "$input" | llc-22 "$@""#
    );
    sandbox.script(name, &format!("[ \"$1\" = --version ] && exec llc-22 --version\n{body}"));
}

fn function(opcode: &str) -> String {
    format!(
        "# RUN: llc -mtriple=riscv64 -run-pass=machine-cse %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10\n    \
         $x10 = {opcode} $x10, 1\n    PseudoRET implicit $x10\n"
    )
}

#[test]
#[ignore = "needs llc-22"]
fn a_known_crash_hides_no_other_in_its_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mir", function("XORI"));
    sandbox.write("b.mir", function("SLLI"));
    let unreachable = |message, line| format!("{message}\\nUNREACHABLE executed at /src/A.cpp:{line}!");
    let rows = [
        (unreachable("one", 1), unreachable("other", 1), "XORI", 1),
        (unreachable("one", 1), unreachable("one", 20), "SLLI", 0),
        ("0 llc 0x5500111".into(), "0 llc 0x5500222".into(), "SLLI", 1),
        // Another build has other offsets, but the stored reproducer still crashes there.
        ("0 llc 0x5500111".into(), "0 llc 0x5500222".into(), "I", 0),
        (String::new(), String::new(), "SLLI", 1),
    ];
    for (number, (old, new, word, code)) in rows.into_iter().enumerate() {
        crashing(&sandbox, "llc-old", "XORI", &old);
        crashing(&sandbox, "llc-new", word, &new);
        sandbox.run(&format!("triage a.mir --llc ./llc-old --out {number}")).expect(1, "crash in machine-cse");
        let input = if word == "XORI" { "a.mir" } else { "b.mir" };
        sandbox.run(&format!("triage {input} --llc ./llc-new --known {number}")).expect(code, "");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn the_baseline_is_asked_about_every_failing_input() {
    let sandbox = Sandbox::new();
    (0..20).for_each(|number| sandbox.write(&format!("in/{number:02}.mir"), function("XORI")));
    crashing(&sandbox, "llc-old", "XORI", "0 llc 0x5500111");
    crashing(&sandbox, "llc-new", "ORI", "0 llc 0x5500111");
    sandbox.run("check in --llc ./llc-new --baseline ./llc-old").expect(0, "20 failures hidden");
    sandbox.write("in/last.mir", function("ORI"));
    sandbox.run("check in --llc ./llc-new --baseline ./llc-old --out out").expect(1, "1 finding (20 failures hidden");
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn a_baseline_without_the_processor_gets_the_nearest() {
    let sandbox = Sandbox::with(&["gfx950-old-bug.mir"]);
    sandbox.run("check --llc llc-22 --baseline llc-19 gfx950-old-bug.mir").expect(0, "the baseline has no gfx950");
}

#[test]
#[ignore = "needs llc-22"]
fn plain_files_are_known_bugs_too() {
    let sandbox = Sandbox::with(&["night1.mir", "known-b.mir"]);
    sandbox.write("corpus/a.mir", corpus_file("known/riscv/peep-samemask-mask-agnostic.mir"));
    sandbox.run("check night1.mir --llc llc-22 --known corpus").expect(0, "1 failure hidden");
    sandbox.run("check known-b.mir --llc llc-22 --known corpus").expect(1, "miscompile");
}

#[test]
#[ignore = "needs llc-22"]
fn results_of_format_1_open_whole_and_hide_their_bugs() {
    let (sandbox, stored) = (Sandbox::new(), repository("engine/tests/cases/format-1"));
    let old: serde_json::Value = serde_json::from_slice(&std::fs::read(stored.join("summary.json")).unwrap()).unwrap();
    let stored = shlex::try_quote(stored.to_str().unwrap()).unwrap();
    sandbox.run(&format!("triage {stored} --out merged")).expect(1, "5 findings");
    let new = sandbox.json("merged/summary.json");
    for key in ["id", "kind", "pass", "hits", "reproducer"] {
        let column = |summary: &serde_json::Value| {
            summary["findings"].as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Vec<_>>()
        };
        assert_eq!(column(&old), column(&new));
    }
    assert_eq!((&old["functions"], &old["failed"]), (&new["functions"], &new["failed"]));
    sandbox.run(&format!("replay {stored}")).expect(1, "5 still failing");

    let files = ["peep-samemask-mask-agnostic", "peep-sink-past-kill", "sink-undef-copy", "optw-volatile-ld"];
    files
        .iter()
        .for_each(|name| sandbox.write(&format!("in/{name}.mir"), corpus_file(&format!("known/riscv/{name}.mir"))));
    sandbox.run(&format!("triage in --llc llc-22 --known {stored} --out again")).expect(0, "4 failures hidden");
    sandbox.run("triage in --llc llc-22 --out today").expect(1, "4 findings");
    sandbox.run(&format!("triage today --known {stored} --out both")).expect(0, "4 failures hidden");
}

#[test]
fn an_output_never_replaces_an_input_by_accident_or_by_half() {
    let sandbox = Sandbox::with(&["night1.mir"]);
    let text = sandbox.read("night1.mir");
    sandbox.run("triage night1.mir --junit night1.mir").expect(2, "is also an input");
    sandbox.run("check . --junit night1.mir").expect(2, "is also an input");
    let script = "trap '' XFSZ; ulimit -f 0; \"$0\" opt -run-pass=none night1.mir -o night1.mir";
    let mut full_disk = std::process::Command::new("sh");
    let output =
        full_disk.args(["-c", script, env!("CARGO_BIN_EXE_mirsmith")]).current_dir(sandbox.path("")).output().unwrap();
    assert_eq!((output.status.code(), sandbox.read("night1.mir")), (Some(2), text));
}

#[test]
#[ignore = "needs llc-22"]
fn an_old_miscompile_does_not_hide_a_new_one_in_the_same_function() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mir", function("XORI"));
    for (name, wrong) in [("llc-old", "XORI $x10, 2"), ("llc-same", "XORI killed $x10, 2"), ("llc-new", "XORI $x10, 3")]
    {
        sandbox.script(name, &format!(r#"llc-22 "$@" | sed 's/XORI $x10, 1/{wrong}/'"#));
    }
    sandbox.run("check a.mir --llc ./llc-same --baseline ./llc-old").expect(0, "1 failure hidden");
    sandbox.run("check a.mir --llc ./llc-new --baseline ./llc-old").expect(1, "baseline: fails in another way");
}
