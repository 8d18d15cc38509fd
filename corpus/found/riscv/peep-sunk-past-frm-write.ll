; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vector-peephole
; kind: miscompile
; wrong: The search for writes of frm stops at the first store, so a division is sunk below a change of the rounding mode, and an inexact quotient is off by one bit.

define void @divide_then_set_rounding(ptr %out, ptr %flag, <vscale x 2 x float> %a, <vscale x 2 x float> %b, <vscale x 2 x i1> %m) strictfp {
  %quotient = call <vscale x 2 x float> @llvm.experimental.constrained.fdiv(<vscale x 2 x float> %a, <vscale x 2 x float> %b, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  store i64 0, ptr %flag
  call void @llvm.set.rounding(i32 0) strictfp
  %merged = select <vscale x 2 x i1> %m, <vscale x 2 x float> %quotient, <vscale x 2 x float> %a
  store <vscale x 2 x float> %merged, ptr %out
  ret void
}
