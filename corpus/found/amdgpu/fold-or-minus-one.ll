; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-fold-operands
; kind: miscompile
; wrong: S_OR_B32 x, -1 is folded to x instead of -1, because the constant operand is the one removed.

define i32 @or_with_all_ones(i32 inreg %x) {
  ; The readfirstlane hides the constant from instruction selection.
  %ones = call i32 @llvm.amdgcn.readfirstlane.i32(i32 -1)
  %result = or i32 %x, %ones
  ret i32 %result
}
