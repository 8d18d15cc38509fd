; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: miscompile
; wrong: An unsigned field extract from bit 0 is removed when the bits above the field are copies of the sign, although they must be cleared. A byte of -1 gives 0xffffffff instead of 0xffff.
; source: https://github.com/llvm/llvm-project/pull/216310 (judged by its title)
; confirmed: reading

define i32 @low_half(i8 %x) {
  %wide = sext i8 %x to i32
  %result = call i32 @llvm.amdgcn.ubfe.i32(i32 %wide, i32 0, i32 16)
  ret i32 %result
}
