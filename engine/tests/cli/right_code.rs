//! Right code that looks wrong unless the oracle knows a further fact about LLVM.

use crate::sandbox::{Ran, Sandbox};

fn check(llc: &str, flags: &str, name: &str, text: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write(name, text);
    sandbox.run(&format!("check --llc {llc} {flags} {name}"))
}

#[test]
#[ignore = "needs llc-19"]
fn a_release_without_stack_probes_owes_none() {
    let text = "declare void @use(ptr)
define void @f() nounwind \"probe-stack\"=\"inline-asm\" {
  %array = alloca [40000 x i8]
  call void @use(ptr %array)
  ret void
}";
    check("llc-19", "-mtriple=riscv64", "f.ll", text).expect(0, "1 compared");
}

#[test]
#[ignore = "needs llc-22"]
fn a_conversion_with_its_own_rounding_flushes_like_any_other() {
    let text = "define amdgpu_kernel void @f(ptr addrspace(1) %out) \"denormal-fp-math-f32\"=\"preserve-sign\" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %tiny = bitcast i32 %id to float
  %half = call half @llvm.fptrunc.round(float %tiny, metadata !\"round.upward\")
  %to = getelementptr half, ptr addrspace(1) %out, i32 %id
  store half %half, ptr addrspace(1) %to
  ret void
}";
    let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=si-mode-register";
    check("llc-22", flags, "f.ll", text).expect(0, "1 compared");
}

#[test]
#[ignore = "needs llc-22"]
fn a_debug_value_of_a_register_that_holds_no_variable_is_left_out() {
    let text = "# twice: debug-info
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %0:gpr = COPY $x10
    $x11 = COPY %0
    PseudoRET
";
    check("llc-22", "-mtriple=riscv64 -run-pass=dead-mi-elimination", "f.mir", text).expect(0, "not interpreted");
}

/// `si-pre-emit-peephole` removes a branch around the write of a scalar that should never have been one.
#[test]
#[ignore = "needs llc-22"]
fn a_later_pass_is_not_blamed_for_what_selection_has_broken() {
    let text = "define amdgpu_cs void @f(ptr addrspace(1) %out, i32 %x) {
entry:
  switch i32 %x, label %join [ i32 0, label %zero i32 1, label %one ]
zero:
  br label %join
one:
  br label %join
join:
  %value = phi i64 [ 1, %entry ], [ 1, %zero ], [ 128, %one ]
  store i64 %value, ptr addrspace(1) %out
  ret void
}";
    let flags = "-mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel";
    check("llc-22", flags, "f.ll", text).expect(1, "miscompile in regbankselect");
}

#[test]
#[ignore = "needs llc-22"]
fn an_alloca_may_become_dynamic() {
    let text = "define i32 @f(i32 %x) nounwind {
  %zeros = call i32 @llvm.cttz(i32 %x, i1 false)
  %array = alloca i32, i32 8, align 256
  store volatile i32 2, ptr %array
  ret i32 %zeros
}";
    check("llc-22", "-mtriple=riscv64 -stop-after=finalize-isel", "f.ll", text).expect(0, "1 compared");
}

#[test]
#[ignore = "needs llc-22"]
fn lanes_join_at_the_start_of_a_block_also_through_a_copy_of_their_mask() {
    let text = "define i32 @f(i32 %x, i32 %y, ptr addrspace(1) %out) {
entry:
  %is_small = icmp ult i32 %x, 9
  br i1 %is_small, label %then, label %join
then:
  store i32 %x, ptr addrspace(1) %out
  br label %join
join:
  %result = phi i32 [ %x, %then ], [ %y, %entry ]
  ret i32 %result
}";
    let flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -new-reg-bank-select";
    check("llc-22", &format!("{flags} -stop-after=amdgpu-regbankselect"), "f.ll", text).expect(0, "1 compared");
}

#[test]
#[ignore = "needs llc-22"]
fn selection_of_moves_between_lanes_and_of_kills_is_compared() {
    let text = "define amdgpu_ps void @f(ptr addrspace(1) %out, i32 %x) {
  %moved = call i32 @llvm.amdgcn.update.dpp(i32 7, i32 %x, i32 273, i32 13, i32 15, i1 false)
  %stays = icmp ne i32 %x, 3
  call void @llvm.amdgcn.kill(i1 %stays)
  store i32 %moved, ptr addrspace(1) %out
  ret void
}";
    let flags = "-mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -stop-after=finalize-isel";
    check("llc-22", flags, "f.ll", text).expect(0, "1 compared");
}

#[test]
fn an_atomic_access_may_lose_its_memory_operand() {
    let sandbox = Sandbox::new();
    for (name, operand) in [("a.mir", " :: (load monotonic (s32))"), ("b.mir", "")] {
        let body = format!("$x10 = LW $x10, 0{operand}\n    PseudoRET implicit $x10");
        sandbox.write(name, format!("name: f\nbody: |\n  bb.0:\n    liveins: $x10\n    {body}\n"));
    }
    sandbox.run("equiv -mtriple=riscv64 -mattr=+a a.mir b.mir").expect(0, "");
}

#[test]
#[ignore = "needs llc-22"]
fn a_live_in_whose_copy_was_deleted_is_no_fault_of_the_legalizer() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "seeds/f.ll",
        "define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(1) %out
  ret void
}",
    );
    let fuzz = "fuzz --llc llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=legalizer --seeds seeds";
    sandbox.run(&format!("{fuzz} --count 2 --seed 1 --min-compared 50")).expect(0, "no findings");
}
