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

#[test]
#[ignore = "needs llc-22"]
fn the_padding_of_a_dynamic_allocation_is_no_part_of_it() {
    let text = "declare void @use(ptr)
define void @f(i32 %x, i32 %n) nounwind {
  %fixed = alloca [128 x i32]
  %few = and i32 %n, 63
  %bytes = add i32 %few, 80
  %dynamic = alloca i8, i32 %bytes, align 64
  call void @use(ptr %dynamic)
  store volatile i32 %x, ptr %fixed
  call void @use(ptr %dynamic)
  ret void
}";
    check("llc-22", "-mtriple=riscv32 -run-pass=prologepilog", "f.ll", text).expect(0, "1 compared");
}

#[test]
#[ignore = "needs llc-22"]
fn a_boolean_that_leaves_a_loop_is_per_lane_after_the_legalizer() {
    let text = "name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr2_vgpr3
    %0:_(s32) = COPY $vgpr0
    %1:_(p1) = COPY $vgpr2_vgpr3
    %2:_(s32) = G_CONSTANT i32 0
    %3:_(s32) = G_CONSTANT i32 1
  bb.1:
    %4:_(s32) = G_PHI %2(s32), %bb.0, %6(s32), %bb.1
    %5:_(s32) = G_PHI %2(s32), %bb.0, %9(s32), %bb.1
    %6:_(s32) = G_ADD %4, %3
    %7:_(s1) = G_TRUNC %6(s32)
    %14:_(s32) = G_CONSTANT i32 7
    %15:_(s32) = G_AND %0, %14
    %8:_(s1) = G_ICMP intpred(uge), %4(s32), %15
    %9:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.if.break), %8(s1), %5(s32)
    %10:_(s1) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.loop), %9(s32)
    G_BRCOND %10(s1), %bb.2
    G_BR %bb.1
  bb.2:
    %11:_(s1) = G_PHI %7(s1), %bb.1
    G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), %9(s32)
    %12:_(s1), %13:_(s32) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %11(s1)
    G_BRCOND %12(s1), %bb.3
    G_BR %bb.4
  bb.3:
    G_STORE %0(s32), %1(p1) :: (store (s32), addrspace 1)
  bb.4:
    G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.end.cf), %13(s32)
    S_ENDPGM 0
";
    check("llc-22", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -run-pass=legalizer", "f.mir", text)
        .expect(0, "1 compared");
}
