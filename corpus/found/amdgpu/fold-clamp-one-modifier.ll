; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-fold-operands
; kind: miscompile
; wrong: The second instance of the pass takes a clamped V_MAX of x and -x for a clamp of x. A product between -1 and 0 gives 0 instead of its magnitude.

define float @clamped_magnitude(float %a, float %b) {
  %product = fmul float %a, %b
  %negated = fneg float %product
  %magnitude = call float @llvm.maxnum.f32(float %product, float %negated)
  %clamped = call float @llvm.amdgcn.fmed3.f32(float %magnitude, float 0.0, float 1.0)
  ret float %clamped
}
