//! Giving each pass the inputs of its own stage: carried by llc, or from the user's seeds.

use crate::sandbox::{Sandbox, corpus_file};

const RISCV: &str = "-mtriple=riscv64 -mattr=+v,+m";

fn function(run_line: &str, body: &str) -> String {
    format!("# RUN: llc {run_line}\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10\n{body}")
}

#[test]
fn only_seeds_of_the_right_stage_and_target_are_used() {
    let sandbox = Sandbox::new();
    let ssa = "    %0:gpr = COPY $x10\n    $x10 = COPY %0\n    PseudoRET implicit $x10\n";
    let allocated = "    $x10 = ADDI $x10, 1\n    PseudoRET implicit $x10\n";
    sandbox.write(
        "unfit/generic.mir",
        function(RISCV, &ssa.replace(":gpr", ":_(s64)").replace("COPY %0", "COPY %0(s64)")),
    );
    sandbox.write("unfit/redefined.mir", function(RISCV, &format!("    %0:gpr = COPY $x10\n{ssa}")));
    sandbox.write("unfit/allocated.mir", function(RISCV, allocated));
    sandbox.write("unfit/narrow.mir", function("-mtriple=riscv32", ssa));
    sandbox.write("fit/ssa.mir", function(RISCV, ssa));
    sandbox.write("fit/own test.mir", function(&format!("{RISCV} -run-pass=riscv-fold-masks"), allocated));
    let fuzz = "fuzz -run-pass=riscv-fold-masks --count 20 --seed 1";
    sandbox.run(&format!("{fuzz} --seeds unfit")).expect(2, "suits the target and the stage");
    sandbox.run(&format!("{fuzz} --seeds .")).expect(0, "2 of 6 functions");
}

#[test]
#[ignore = "needs llc-22"]
fn inputs_of_later_passes_are_carried_there_and_check_runs_them() {
    let sandbox = Sandbox::new();
    for (pass, has_virtuals) in [("greedy", true), ("pipeline", true), ("machine-cp", false)] {
        let printed = sandbox.run(&format!("gen --llc llc-22 {RISCV} -run-pass={pass} --count 4")).text;
        assert_eq!(printed.contains("    %"), has_virtuals, "{printed}");
        sandbox.write("cases.mir", printed);
        sandbox.run("check --llc llc-22 cases.mir --states 4").expect(0, "4 compared");
    }
    sandbox.run(&format!("gen {RISCV} -run-pass=machine-cp")).expect(0, "--llc carries them");
}

#[test]
#[ignore = "needs llc-22"]
fn a_pass_outside_the_default_pipeline_gets_inputs_of_its_stage_or_is_refused() {
    let (sandbox, fuzz) = (Sandbox::new(), format!("fuzz --llc llc-22 {RISCV} --count 32 --seed 1"));
    sandbox.run(&format!("{fuzz} -run-pass=regallocfast")).expect(0, "no findings");
    sandbox.run(&format!("{fuzz} -run-pass=mir-namer")).expect(2, "name the stage with -start-before");
    let named = sandbox.run(&format!("gen --llc llc-22 {RISCV} -run-pass=mir-namer -start-before=machine-cp"));
    assert!(!named.expect(0, "PseudoRET").text.contains("    %"));
}

#[test]
#[ignore = "needs llc-22"]
fn a_campaign_takes_a_range_with_options_and_seeds_in_ir() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds/a.ll", corpus_file("found/riscv/peep-samemask-reduction.ll"));
    let fuzz = format!("fuzz --llc llc-22 {RISCV} --count 12 --seed 1");
    let ran = sandbox.run(&format!("{fuzz} -v -start-after=machine-cse -stop-before=greedy -enable-misched=0"));
    ran.expect(0, "-enable-misched=0 -start-before=machine-sink -stop-before=greedy");
    sandbox.run(&format!("{fuzz} -run-pass=riscv-vector-peephole --seeds seeds")).expect(1, "1 of 1 function");
    sandbox.run(&format!("{fuzz} -run-pass=machine-cse -no-such-option")).expect(2, "Unknown command line argument");
}

#[test]
#[ignore = "needs llc-22"]
fn seeds_reach_selection_as_ir_and_as_generic_mir() {
    let sandbox = Sandbox::new();
    sandbox.write("ir/a.ll", corpus_file("found/amdgpu/sdag-carry-of-folded-add.ll"));
    sandbox.write("generic/a.mir", corpus_file("known/amdgpu/gisel-clamp-inverted-bounds.mir"));
    let fuzz = "fuzz --llc llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 --seed 1";
    let (selection, combiner) = ("-run-pass=amdgpu-isel", "-run-pass=amdgpu-prelegalizer-combiner --count 24");
    sandbox.run(&format!("{fuzz} {selection} --count 1 --seeds ir")).expect(1, "in 2 functions");
    sandbox.run(&format!("{fuzz} {selection} --seeds generic")).expect(2, "no function there");
    sandbox.run(&format!("{fuzz} {combiner} --seeds generic")).expect(1, "miscompile in amdgpu-prelegalizer-combiner");
    sandbox.run(&format!("{fuzz} -run-pass=legalizer --count 2 --seeds generic")).expect(2, "no function there");
}

#[test]
#[ignore = "needs llc-22"]
fn a_failure_of_the_whole_pipeline_is_pinned_on_its_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds/bug.mir", corpus_file("found/riscv/peep-samemask-reduction.mir"));
    sandbox.run("check --llc llc-22 -run-pass=pipeline seeds/bug.mir").expect(1, "miscompile in riscv-vector-peephole");
    sandbox
        .run(&format!("fuzz --llc llc-22 {RISCV} -run-pass=pipeline --seeds seeds --count 8 --seed 1"))
        .expect(1, "miscompile in riscv-vector-peephole");
}

#[test]
#[ignore = "needs llc-22"]
fn a_pass_that_the_target_inserts_behind_another_gets_its_own_blame() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds/bug.mir", corpus_file("known/amdgpu/lcf-combine-masks-drops-cond.mir"));
    let target = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";
    sandbox
        .run(&format!("fuzz --llc llc-22 {target} -run-pass=pipeline --seeds seeds --count 8 --seed 1"))
        .expect(1, "miscompile in si-lower-control-flow");
}

#[test]
#[ignore = "needs llc-22"]
fn a_short_campaign_says_how_many_passes_it_missed() {
    Sandbox::new().run("fuzz --llc llc-22 -mtriple=riscv64 --count 3 --seed 1").expect(0, "ended before it reached");
}

#[test]
#[ignore = "needs llc-22"]
fn frame_lowering_from_mir_is_not_blamed_for_forgetting_the_block_of_locals() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "f.mir",
        "name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4096, alignment: 4, local-offset: -4096 }
  - { id: 1, size: 16, alignment: 256, local-offset: -4352 }
body: |
  bb.0:
    liveins: $x11
    $x12 = ADDI %stack.1, 8
    SW $x11, $x12, 248
    $x10 = LW %stack.0, 0
    PseudoRET implicit $x10
",
    );
    sandbox.run("check --llc llc-22 -mtriple=riscv64 -run-pass=prologepilog f.mir").expect(3, "a block of locals");
}

#[test]
#[ignore = "needs llc-22"]
fn a_pass_is_not_blamed_for_malformed_input_that_llcs_verifier_lets_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "f.mir",
        "name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr1
    %0:vgpr_32 = COPY $vgpr1
    %1:vreg_64_align2 = REG_SEQUENCE %0, %subreg.sub0, %0, %subreg.sub1
    %2:areg_64_align2 = COPY %1
    %3:vreg_64_align2 = COPY %2
    %4:vgpr_32 = COPY %3.sub0
    %5:agpr_32 = COPY %4
    S_NOP 0, implicit %5, implicit $exec
    S_ENDPGM 0
",
    );
    let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -start-before=finalize-isel -stop-before=machinelicm";
    sandbox.run(&format!("check --llc llc-22 {flags} f.mir")).expect(1, "verifier: in si-fold-operands");
}

#[test]
#[ignore = "needs llc-22"]
fn a_seed_in_ir_is_compiled_up_to_each_pass_and_one_that_llc_refuses_is_counted() {
    let sandbox = Sandbox::new();
    let vectors = "define <vscale x 2 x i32> @f(<vscale x 2 x i32> %a) {
  %b = add <vscale x 2 x i32> %a, %a
  ret <vscale x 2 x i32> %b
}";
    sandbox.write("ir/a.ll", vectors);
    let fuzz = format!("fuzz --llc llc-22 {RISCV} --seed 1");
    sandbox.run(&format!("{fuzz} --count 280 --seeds ir --min-compared 0")).expect(0, "1 of 1 function");
    let body = "    PseudoRET implicit $x10\n...\n";
    sandbox.write(
        "broken/a.mir",
        format!(
            "--- |\n  define i64 @f() {{ ret void }}\n...\n---\n{}",
            function(&format!("{RISCV} -run-pass=machine-cp"), body)
        ),
    );
    sandbox.run(&format!("{fuzz} -run-pass=machine-cp --count 8 --seeds broken")).expect(3, "cannot read it");
}
