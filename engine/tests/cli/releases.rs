//! Each supported LLVM release, and a build that no embedded tables describe.

use crate::sandbox::Sandbox;

/// It has the operand order of LLVM 19 to 22.
const PREDICATED: &str = "\
# args: -mtriple=riscv64 -mattr=+m -run-pass=machine-cp
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10, $x11, $x12
    $x12 = PseudoCCSUB $x10, $x11, 2, $x12, $x11, $x10
    PseudoRET implicit $x12
...
";

/// A late pass needs every stage before it to read and print this release's MIR.
fn late_passes_are_compared(release: u32) {
    let sandbox = Sandbox::new();
    for (out, target) in [("gpu", "-mtriple=amdgpu10.30-amd-amdhsa"), ("cpu", "-mtriple=riscv64")] {
        let flags = "-run-pass=postrapseudos --count 40 --seed 1 --jobs 1";
        let ran = sandbox.run(&format!("fuzz --llc llc-{release} {target} {flags} --out {out}"));
        let counts = &sandbox.json(&format!("{out}/summary.json"))["passes"][0];
        let count = |key: &str| counts[key].as_u64().unwrap();
        assert!(count("functions") == 40 && count("rejected") <= 1 && count("compared") >= 34, "{}", ran.text);
        assert!(!ran.text.contains("tables"), "{}", ran.text);
    }
}

#[test]
#[ignore = "needs llc-20"]
fn a_campaign_goes_round_the_passes_that_llc_cannot_name() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --llc llc-20 -mtriple=riscv64 -mattr=+m --count 70 --seed 1 --out all");
    let summary = sandbox.json("all/summary.json");
    assert!(summary["complete"] == true && summary["functions"] == 70, "{summary}");
}

macro_rules! on_each_release {
    ($($name:ident = $release:literal, $needs:literal;)*) => {$(
        #[test]
        #[ignore = $needs]
        fn $name() {
            late_passes_are_compared($release);
        }
    )*};
}

on_each_release! {
    llvm_19 = 19, "needs llc-19";
    llvm_20 = 20, "needs llc-20";
    llvm_21 = 21, "needs llc-21";
    llvm_22 = 22, "needs llc-22";
    llvm_23 = 23, "needs llc-23";
}

#[test]
fn verify_says_when_mir_is_of_another_release() {
    let sandbox = Sandbox::new();
    sandbox.write("old.mir", PREDICATED);
    sandbox.run("verify old.mir").expect(0, "ok");
    sandbox.run("verify --llvm 23 old.mir").expect(1, "old.mir:8: this is MIR of LLVM 22");
}

#[test]
#[ignore = "needs llc-23"]
fn check_says_when_mir_is_of_another_release() {
    let sandbox = Sandbox::new();
    sandbox.write("old.mir", PREDICATED);
    sandbox.run("check --llc llc-23 old.mir").expect(2, "old.mir:8: this is MIR of LLVM 22");
}

/// LLVM 21 under the version of a development branch of 20, whose embedded tables lack `PseudoVSETVLIX0X0`.
fn fork(llvm_config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "new.mir",
        "# args: -mtriple=riscv64 -mattr=+v -run-pass=machine-cp\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    \
         dead $x0 = PseudoVSETVLIX0X0 $x0, 208, implicit-def $vl, implicit-def $vtype, implicit $vl\n    PseudoRET\n...\n",
    );
    std::fs::create_dir_all(sandbox.path("build/bin")).unwrap();
    let version = "echo 'LLVM version 20.0.0git'; echo 'riscv64 - 64-bit RISC-V'";
    sandbox.script("build/bin/llc", &format!("if [ \"$1\" = --version ]; then {version}; else exec llc-21 \"$@\"; fi"));
    sandbox.script(
        "build/bin/llvm-config",
        &format!("if [ \"$1\" = --version ]; then echo 20.0.0git; else {llvm_config}; fi"),
    );
    sandbox
}

#[test]
#[ignore = "needs llc-21, llvm-config-21 and a C++ compiler"]
fn a_builds_tables_are_imported_once_without_being_asked() {
    let sandbox = fork("exec llvm-config-21 \"$@\"");
    let first = sandbox.run("check --llc build/bin/llc new.mir").expect(0, "importing the target tables");
    assert!(!first.text.contains("nearest"), "{}", first.text);
    let second = sandbox.run("check --llc build/bin/llc new.mir").expect(0, "ok");
    assert!(!second.text.contains("importing"), "{}", second.text);
    // Another build of the same major release keeps its own tables.
    sandbox.run("verify --llvm 20 new.mir").expect(2, "PseudoVSETVLIX0X0");
}

#[test]
#[ignore = "needs llc-21"]
fn a_failed_import_says_why_and_the_nearest_tables_are_used() {
    let sandbox = fork("echo 'the headers are gone' >&2; exit 1");
    let ran = sandbox.run("check --llc build/bin/llc new.mir").expect(2, "PseudoVSETVLIX0X0");
    assert!(ran.text.contains("the headers are gone") && ran.text.contains("the nearest are used"), "{}", ran.text);
}

/// `$vgpr63` holds the saved SGPRs, and is itself saved only by the prologue that a later pass writes.
#[test]
#[ignore = "needs llc-23"]
fn cfi_before_frame_lowering_is_no_prologue() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "spills.mir",
        "\
# args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=si-lower-sgpr-spills
---
name: f
tracksRegLiveness: true
machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
body: |
  bb.0:
    liveins: $sgpr8
    $sgpr36 = S_MOV_B32 $sgpr8
    $vgpr0 = V_MOV_B32_e32 $sgpr36, implicit $exec
    SI_RETURN implicit $vgpr0
...
",
    );
    sandbox.run("check --llc llc-23 spills.mir").expect(0, "1 changed, 1 compared");
}
