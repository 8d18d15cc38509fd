; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803
; pass: si-fold-operands
; kind: miscompile
; wrong: V_SUB_CO is shrunk to e32 to make room for a literal, which drops its clamp: the difference wraps instead of stopping at 0.

define i32 @saturating_difference(i32 %x) {
  %difference = call i32 @llvm.usub.sat.i32(i32 16777215, i32 %x)
  ret i32 %difference
}
