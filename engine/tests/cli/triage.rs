//! `mirsmith triage`.

use crate::sandbox::{Sandbox, corpus_file};

#[test]
fn files_that_give_no_finding_are_listed_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("in/fixed.mir", corpus_file("known/amdgpu/i1-phi-merge-before-def.mir"));
    sandbox.write("in/deep/broken.mir", "name: [");
    sandbox.write("in/fold_masks/crash-0123", [1, 2, 3, 4]);
    sandbox.write("in/notes.txt", "not MIR");
    sandbox.run("triage in --out out").expect(3, "unreadable: in/deep/broken.mir");
    let summary = sandbox.json("out/summary.json");
    let categories: Vec<_> =
        summary["set_aside"].as_array().unwrap().iter().map(|entry| entry["category"].as_str().unwrap()).collect();
    assert_eq!(categories, ["unreadable", "no-longer-failing", "no-longer-failing"]);
}

#[test]
#[ignore = "needs llc-22"]
fn a_file_that_fails_only_once_is_flaky() {
    let sandbox = Sandbox::new();
    sandbox.script("llc", r#"case "$*" in *machine-sink*verify*) [ -e seen ] || { touch seen; kill -SEGV $$; };; esac; exec llc-22 $(echo "$@" | sed s/machine-sink/none/)"#);
    sandbox.write("a.mir", corpus_file("known/riscv/sink-undef-copy.mir"));
    sandbox.run("triage a.mir --llc ./llc --out out").expect(3, "flaky: a.mir");
}

#[test]
#[ignore = "needs llc-22"]
fn a_fault_of_the_outliner_is_stored_with_the_functions_that_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mir", corpus_file("known/riscv/outliner-tail-clobbers-t1.mir"));
    sandbox.run("triage a.mir --llc llc-22 --out out").expect(1, "3 x miscompile in machine-outliner");
    sandbox.run("replay out --llc llc-22").expect(1, "still fails");
}

#[test]
#[ignore = "needs llc-22"]
fn the_functions_that_share_outlined_code_are_reduced_too() {
    let sandbox = Sandbox::new();
    let padded = corpus_file("known/riscv/outliner-tail-clobbers-t1.mir")
        .replace("    $x6 = ADDI", "    $x12 = LUI 77\n    $x6 = ADDI");
    sandbox.write("a.mir", padded);
    let reduced = sandbox.run("reduce a.mir --llc llc-22 -o -").expect(0, "PseudoRET").text.clone();
    assert!(reduced.matches("\nname:").count() > 1 && !reduced.contains("LUI 77"), "{reduced}");
}

#[test]
#[ignore = "needs llc-22"]
fn markup_in_a_file_stays_text() {
    let sandbox = Sandbox::new();
    let hostile = corpus_file("known/riscv/peep-load-sunk-past-call.mir")
        .replace("name: peep_load_sunk_past_call", "name: '<script>alert(1)</script>'");
    sandbox.write("in/<img src=x>.mir", hostile.replace("&scribble", "&\"<script>\""));
    sandbox.run("triage in --llc llc-22 --out out --junit junit.xml").expect(1, "miscompile");
    for page in ["out/report.html", "junit.xml"].map(|name| sandbox.read(name)) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<img"), "{page}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_failure_that_needs_a_kill_flag_or_an_undefined_source_is_edge() {
    let sandbox = Sandbox::new();
    let accident = corpus_file("found/amdgpu/fold-or-minus-one.mir").replace("COPY %2", "COPY killed %2");
    let cases = [
        (corpus_file("found/riscv/peephole-select-past-kill.mir"), "edge"),
        (corpus_file("known/riscv/sink-undef-copy.mir"), "edge"),
        (corpus_file("found/amdgpu/peephole-cmp-of-cselect-kill.mir"), "edge"),
        (corpus_file("found/amdgpu/vgprlr-undef-read-in-then.mir"), "edge"),
        (accident, "pipeline"),
    ];
    for (number, (text, shape)) in cases.into_iter().enumerate() {
        sandbox.write("a.mir", text);
        sandbox.run(&format!("triage a.mir --llc llc-22 --out {number}")).expect(1, "1 finding");
        let id = sandbox.buckets(&number.to_string()).remove(0).0;
        assert_eq!(sandbox.json(&format!("{number}/findings/{id}/finding.json"))["shape"], shape, "{id}");
    }
}
