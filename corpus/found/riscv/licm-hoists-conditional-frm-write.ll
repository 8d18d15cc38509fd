; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+f
; pass: machinelicm
; kind: miscompile
; wrong: A write of frm is hoisted out of a loop that need not reach it, so when %count is 0 the quotient is rounded toward zero instead of in the mode of the caller.

define float @set_rounding_in_a_loop(i64 %count, float %a, float %b) strictfp {
entry:
  br label %head

head:
  %turn = phi i64 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i64 %turn, %count
  br i1 %done, label %exit, label %body

body:
  call void @llvm.set.rounding(i32 0) strictfp
  %next = add i64 %turn, 1
  br label %head

exit:
  %quotient = call float @llvm.experimental.constrained.fdiv.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret float %quotient
}
