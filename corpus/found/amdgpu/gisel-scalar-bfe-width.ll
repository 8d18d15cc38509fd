; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: regbankselect
; kind: miscompile
; wrong: A uniform ubfe becomes S_BFE_U32 with an unmasked width, so widths from 32 up give other results than in VGPRs.
; source: https://github.com/llvm/llvm-project/pull/220911 (for the new bank selection)
; confirmed: reading

define i32 @field(i32 inreg %x, i32 inreg %width) {
  %result = call i32 @llvm.amdgcn.ubfe.i32(i32 %x, i32 4, i32 %width)
  ret i32 %result
}
