; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -denormal-fp-math-f32=preserve-sign
; pass: amdgpu-postlegalizer-combiner
; kind: miscompile
; wrong: (a*b + widened c*d) + e becomes a*b + (c*d + e) without a reassoc flag. The half product is exact here, so only the order of the sums differs.
; source: none found
; confirmed: reading
; same-as: sdag-mad-chain-reassociates

define float @sum_of_three(float %a, float %b, i4 %c, i4 %d, float %e) {
  %c.half = uitofp i4 %c to half
  %d.half = uitofp i4 %d to half
  %exact = fmul half %c.half, %d.half
  %wide = fpext half %exact to float
  %product = fmul float %a, %b
  %inner = fadd float %product, %wide
  %result = fadd float %inner, %e
  ret float %result
}
