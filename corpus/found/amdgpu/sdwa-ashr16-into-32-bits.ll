; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-peephole-sdwa
; kind: miscompile
; wrong: V_ASHRREV_I16 by 8 leaves zeros in the high half, but is folded into a 32-bit reader as a byte that is sign-extended to 32 bits.

define i32 @add_shifted_half(i16 %x, i32 %y) {
  %shifted = ashr i16 %x, 8
  %wide = zext i16 %shifted to i32
  %sum = add i32 %wide, %y
  ret i32 %sum
}
