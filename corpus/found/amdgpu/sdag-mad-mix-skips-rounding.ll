; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -denormal-fp-math-f32=preserve-sign
; pass: amdgpu-isel
; kind: miscompile
; wrong: A half product that is widened and added becomes V_MAD_MIX_F32 without a contract flag, so the product is no longer rounded to half and no longer overflows.
; source: none found
; confirmed: reading

define float @widened_product(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fadd float %wide, %c
  ret float %result
}
