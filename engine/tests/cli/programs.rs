//! Which pass broke my program?

use std::process::Command;

use crate::sandbox::{Sandbox, corpus_file};

const SOUND: &str = "define i32 @sound(i32 %a) {\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n";
const EMPTY: &str = "define void @empty() {\n  ret void\n}\n";

fn with_bug() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p.ll", corpus_file("found/amdgpu/fold-clamp-one-modifier.ll") + SOUND + EMPTY);
    sandbox
}

#[test]
#[ignore = "needs llc-22 and llvm-as-22"]
fn the_pass_and_its_instance_lead_the_answer() {
    let sandbox = with_bug();
    let lead = "p.ll: clamped_magnitude: miscompile: in si-fold-operands (instance 1): wrong result: V_MAX is removed\n  first difference";
    sandbox.run("check --llc llc-22 p.ll").expect(1, lead).expect(1, "sound: ok").expect(1, "empty: ok");
    sandbox.run("check --llc llc-22 p.ll -O0").expect(0, "3 compared");
    sandbox.run("check --llc llc-22 p.ll -stop-before=si-fold-operands,1").expect(0, "3 compared");
    sandbox.run("check --llc llc-22 p.ll -start-after=si-fold-operands,1").expect(0, "3 compared");
    sandbox.run("check --llc llc-22 p.ll -stop-after=amdgpu-isel").expect(3, "before the end of instruction selection");

    sandbox.write(
        "q.ll",
        "target triple = \"amdgcn-amd-amdhsa\"\n".to_owned() + &corpus_file("found/amdgpu/fold-clamp-one-modifier.ll"),
    );
    assert!(Command::new("llvm-as-22").arg(sandbox.path("q.ll")).status().unwrap().success());
    sandbox.run("check --llc llc-22 q.bc -mcpu=gfx900").expect(1, "in si-fold-operands (instance 1)");
}

#[test]
#[ignore = "needs llc-22"]
fn triage_and_reduce_go_on_to_the_mir_of_that_pass_and_keep_the_flags() {
    let sandbox = with_bug();
    // A flag is kept only if the failure needs it.
    sandbox.script(
        "llc",
        r#"case "$*" in *peephole=1*) ;; *-run-pass*) set -- -opt-bisect-limit=0 "$@";; esac; exec llc-22 "$@""#,
    );
    sandbox
        .run("triage --llc ./llc p.ll -amdgpu-sdwa-peephole=1 --out out")
        .expect(1, "miscompile in si-fold-operands");
    let folder = format!("out/findings/{}", sandbox.buckets("out")[0].0);
    let reduced = sandbox.read(&format!("{folder}/reduced.mir"));
    assert!(
        reduced.contains("-amdgpu-sdwa-peephole=1 -run-pass=si-fold-operands") && !reduced.contains("define"),
        "{reduced}"
    );
    sandbox.run(&format!("check --llc llc-22 {folder}/program.ll")).expect(1, "1 function: ");
    sandbox.run("replay out -v").expect(1, "-amdgpu-sdwa-peephole=1 -run-pass");

    sandbox.run("reduce --llc llc-22 p.ll").expect(0, "keeping the miscompile in si-fold-operands,1");
    sandbox.run("check --llc llc-22 reduced.mir").expect(1, "in si-fold-operands");
}

#[test]
#[ignore = "needs llc-22"]
fn a_function_that_ends_llc_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    let unselectable = "define i32 @bad(i32 %a) {\n  %b = call i32 @llvm.riscv.sha256sig0(i32 %a)\n  ret i32 %b\n}\n";
    let caller = "define i32 @caller(i32 %a) {\n  %b = call i32 @bad(i32 %a)\n  ret i32 %b\n}\n";
    sandbox.write("p.ll", [caller, unselectable, SOUND].concat());
    let ran = sandbox.run("check --llc llc-22 -mtriple=riscv64 p.ll --out out").expect(1, "bad: crash: in riscv-isel");
    ran.expect(1, "caller: ok").expect(1, "sound: ok");
    assert!(sandbox.json("out/summary.json")["findings"][0]["reproducer"].as_str().unwrap().ends_with("program.ll"));
    sandbox.run("replay out").expect(1, "still fails");
    sandbox.run("check --llc llc-22 -mtriple=riscv64 p.ll --baseline llc-22").expect(0, "1 failure hidden");
    sandbox.run("check --llc llc-22 -mtriple=riscv64 p.ll --known out").expect(0, "1 failure hidden");
}

#[test]
#[ignore = "needs llc-22"]
fn bad_ir_is_refused_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("p.ll", SOUND.replace("add", "plus"));
    sandbox.run("check --llc llc-22 -mtriple=riscv64 p.ll").expect(2, "p.ll:2:8: `llc-22` cannot read it");
    sandbox.run("check --llc llc-22 p.ll").expect(2, "pass -mtriple");
    sandbox.write("p.ll", format!("\u{feff}{}", SOUND.replace('\n', "\r\n")));
    sandbox.run("check --llc llc-22 -mtriple=riscv64 p.ll").expect(0, "sound: ok");
}

#[test]
#[ignore = "needs llc-22"]
fn what_cannot_be_told_apart_or_placed_is_not_ok() {
    let sandbox = Sandbox::new();
    sandbox.write("in/p.ll", SOUND.replace("@sound", "@0") + &SOUND.replace("@sound", "@1").replace("add", "and"));
    sandbox.run("check --llc llc-22 in -mtriple=riscv64").expect(3, "MIR gives several functions one name");
    sandbox.run("check --llc llc-22 in").expect(3, "unreadable: in/p.ll: nothing names the target");
    let check = "check --llc llc-22 in/p.ll -mtriple=riscv64";
    sandbox.run(&format!("{check} -run-pass=machine-cse,no-such-pass")).expect(2, "must be one of the pipeline's");
    sandbox.run(&format!("{check} -O0 -start-after=virtregrewriter")).expect(2, "does not accept");
}

#[test]
#[ignore = "needs llc-22"]
fn an_argument_that_is_tested_is_never_taken_for_an_address_in_the_frame() {
    let sandbox = Sandbox::new();
    // The cast compares the address with null, so the address is among the constants that the function tests.
    let program = "target triple = \"amdgcn-amd-amdhsa\"
declare hidden void @use(ptr, ...)
define i32 @f(i32 %x) {
  %a = alloca [8 x i32], align 4, addrspace(5)
  %b = alloca [8 x i32], align 4, addrspace(5)
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %second, label %first
first:
  %p = addrspacecast ptr addrspace(5) %a to ptr
  store i32 %x, ptr addrspace(5) %a
  call void (ptr, ...) @use(ptr %p)
  br label %second
second:
  %q = addrspacecast ptr addrspace(5) %b to ptr
  call void (ptr, ...) @use(ptr %q)
  %r = load i32, ptr addrspace(5) %b
  ret i32 %r
}
";
    sandbox.write("p.ll", program);
    sandbox.run("check --llc llc-22 p.ll -mcpu=gfx900 -O0").expect(0, "1 compared");
}

#[test]
#[ignore = "needs llc-22"]
fn no_bit_of_a_frame_address_is_known_before_frame_lowering() {
    let sandbox = Sandbox::new();
    let function = "name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4, alignment: 4 }
machineFunctionInfo: { scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3', frameOffsetReg: '$sgpr33', stackPtrOffsetReg: '$sgpr32' }
body: |
  bb.0:
    liveins: $vgpr1
    $vgpr0 = V_MOV_B32_e32 %stack.0, implicit $exec
    $vgpr0 = V_AND_B32_e32 8388608, $vgpr0, implicit $exec
    SI_RETURN implicit $vgpr0, implicit $vgpr1
";
    sandbox.write("p.mir", function);
    sandbox
        .run("check --llc llc-22 p.mir -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=prologepilog")
        .expect(0, "1 compared");
}
