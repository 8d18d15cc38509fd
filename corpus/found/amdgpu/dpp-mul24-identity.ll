; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: gcn-dpp-combine
; kind: miscompile
; wrong: An old value of 1 is taken as the identity of V_MUL_U32_U24, although that product also cuts the other factor to 24 bits.
; source: none found
; confirmed: reading

define i32 @neighbour_product(i32 %x, i32 %y) {
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 1, i32 %x, i32 273, i32 15, i32 15, i1 false)
  %result = call i32 @llvm.amdgcn.mul.u24.i32(i32 %moved, i32 %y)
  ret i32 %result
}
