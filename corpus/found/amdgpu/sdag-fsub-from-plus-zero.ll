; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: amdgpu-isel
; kind: miscompile
; wrong: A subtraction from +0.0 is folded into a negating source modifier, which gives -0.0 for +0.0.
; source: https://github.com/SemiAnalysisAI/FuzzX/tree/master/amdgpu/known-miscompiles/m106-selectvop3mods-fsub-pzero-sign-of-zero (in the list of FuzzX; none found in LLVM's tracker)
; confirmed: reading

define float @scaled_difference(float %x, float %y) {
  %difference = fsub float 0.0, %x
  %result = fmul float %difference, %y
  ret float %result
}
