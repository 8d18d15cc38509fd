; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel
; pass: amdgpu-prelegalizer-combiner
; kind: miscompile
; wrong: A select of the smaller of a value and -0.0 becomes G_FMINIMUM, which gives -0.0 for +0.0, although the two compare as equal and the select keeps +0.0.
; source: none found
; confirmed: reading

define float @at_most_zero(float %x) {
  %keep = fcmp ule float %x, -0.0
  %result = select i1 %keep, float %x, float -0.0
  ret float %result
}
