//! Right programs on which the translator's output and the selector's differ in form.

use crate::sandbox::Sandbox;

const RELOADED: &str = "
declare void @other()
define i32 @f(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  call void @other()
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}";
const CALLING: &str = "
@g = external global i64
declare i64 @other(i64)
define i64 @f() {
  %v = load i64, ptr @g
  %r = call i64 @other(i64 %v)
  ret i64 %r
}";
const PRODUCT_SUM: &str = "
define double @f(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %s = fadd double %p, %c
  ret double %s
}";
const LESSER: &str = "
define float @f(float %a, float %b) {
  %is_less = fcmp olt float %a, %b
  %r = select i1 %is_less, float %a, float %b
  ret float %r
}";
const ON_LOW_BIT: &str = "
define void @f(i32 %a, ptr addrspace(1) %p) {
entry:
  %narrow = trunc i32 %a to i17
  %bit = trunc i17 %narrow to i1
  br i1 %bit, label %then, label %exit
then:
  store i32 %a, ptr addrspace(1) %p
  br label %exit
exit:
  ret void
}";
const LEADING_ZEROS: &str = "
define i64 @f(i64 %a) {
  %n = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  ret i64 %n
}";
const PAST_CONSTANT: &str = r#"
@text = private addrspace(4) constant [3 x i8] c"ab\00"
define void @f(ptr addrspace(1) %p) {
  call void @llvm.memcpy(ptr addrspace(1) %p, ptr addrspace(4) @text, i64 12, i1 false)
  ret void
}"#;
const ADDRESS_AS_FLOAT: &str = "
define float @f(float %a) {
  %object = alloca i32, addrspace(5)
  %number = ptrtoint ptr addrspace(5) %object to i32
  %tiny = bitcast i32 %number to float
  %r = fmul float %a, %tiny
  ret float %r
}";
const FENCED: &str = "
define float @f(float %a) {
  %kept = call float @llvm.arithmetic.fence(float %a)
  %r = fneg float %kept
  ret float %r
}";

#[test]
#[ignore = "needs llc-22"]
fn right_selection_gets_no_alarm() {
    let sandbox = Sandbox::new();
    for (program, flags) in [
        (RELOADED, "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900"),
        (RELOADED, "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel"),
        (RELOADED, "-mtriple=riscv64"),
        (CALLING, "-mtriple=riscv64 -code-model=large"),
        (PRODUCT_SUM, "-mtriple=riscv32 -mattr=+zdinx -start-after=finalize-isel"),
        (PRODUCT_SUM, "-mtriple=amdgcn -mcpu=gfx900 -global-isel -fp-contract=fast"),
        (PRODUCT_SUM, "-mtriple=riscv64 -mattr=+d -fp-contract=fast"),
        (PAST_CONSTANT, "-mtriple=amdgcn -mcpu=gfx900"),
        (ADDRESS_AS_FLOAT, "-mtriple=amdgcn -mcpu=gfx900 -start-after=finalize-isel"),
        (FENCED, "-mtriple=amdgcn -mcpu=gfx900 -start-after=finalize-isel"),
        (LESSER, "-mtriple=amdgcn -mcpu=tahiti -global-isel -run-pass=amdgpu-postlegalizer-combiner"),
        (ON_LOW_BIT, "-mtriple=amdgcn -mcpu=gfx900 -global-isel -run-pass=legalizer"),
        (LEADING_ZEROS, "-mtriple=amdgcn -mcpu=gfx900 -global-isel -run-pass=legalizer"),
    ] {
        sandbox.write("p.ll", program);
        let ran = sandbox.run(&format!("check --llc llc-22 p.ll {flags}")).expect(0, "1 compared");
        // A result that may be fused has no one value.
        assert!(flags.contains("contract") || !ran.text.contains("were not compared"), "{flags}: {}", ran.text);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_campaign_on_ir_refuses_a_second_subject() {
    let line = "fuzz --llc llc-22 --against llc-22 -run-pass=from-ir -mtriple=riscv64 --count 1";
    Sandbox::new().run(line).expect(2, "starts from IR");
}
