; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: si-peephole-sdwa
; kind: miscompile
; wrong: V_BFE_U32 with a width of 32 is folded as the whole register, although the instruction reads only five bits of the width and gives 0.
; source: none found
; confirmed: reading

define i32 @empty_field(i32 %x, i32 %y) {
  %field = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 0, i32 32)
  %result = add i32 %field, %y
  ret i32 %result
}
