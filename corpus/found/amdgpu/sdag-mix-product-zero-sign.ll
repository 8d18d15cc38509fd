; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: miscompile
; wrong: A product that is narrowed to half becomes V_FMA_MIXLO_F16 with an addend of +0.0, so a product of -0.0 gives +0.0.
; source: https://github.com/llvm/llvm-project/pull/214544
; confirmed: reading

define half @narrowed_product(float %a, float %b) {
  %product = fmul float %a, %b
  %result = fptrunc float %product to half
  ret half %result
}
