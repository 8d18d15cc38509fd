; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -denormal-fp-math-f32=preserve-sign
; pass: amdgpu-postlegalizer-combiner
; kind: miscompile
; wrong: A half product that is widened and added becomes a G_FMAD of the widened factors without a contract flag, so the product is no longer rounded to half.
; source: none found
; confirmed: reading
; same-as: sdag-mad-mix-skips-rounding

define float @widened_product(half %a, half %b, float %c) {
  %product = fmul half %a, %b
  %wide = fpext half %product to float
  %result = fadd float %wide, %c
  ret float %result
}
