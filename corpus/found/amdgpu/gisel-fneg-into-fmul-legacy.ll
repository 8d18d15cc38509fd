; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: amdgpu-prelegalizer-combiner
; kind: miscompile
; wrong: A negation is moved into fmul.legacy, which gives +0.0 for a zero factor whatever the signs are.
; source: none found
; confirmed: reading

define float @negated_product(float %x, float %y) {
  %product = call float @llvm.amdgcn.fmul.legacy(float %x, float %y)
  %result = fneg float %product
  ret float %result
}
