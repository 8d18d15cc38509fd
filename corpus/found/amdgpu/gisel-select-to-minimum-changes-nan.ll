; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel
; pass: amdgpu-prelegalizer-combiner
; kind: miscompile
; wrong: A select that passes a NaN on with all its bits becomes G_FMINIMUM, which quiets a signalling NaN and need not keep the sign or the payload.
; source: none found (a review of pull request 123774 notes that the combine ignores signalling NaNs)
; same-as: gisel-select-to-minimum-zero-sign
; confirmed: reading

define float @at_most_one(float %x) {
  %keep = fcmp ule float %x, 1.0
  %result = select i1 %keep, float %x, float 1.0
  ret float %result
}
