; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti -global-isel
; pass: amdgpu-postlegalizer-combiner
; kind: miscompile
; wrong: A select of the greater value becomes G_AMDGPU_FMAX_LEGACY, which takes the other operand when the two are zeros of different signs.
; source: https://github.com/llvm/llvm-project/pull/220519
; confirmed: reading
; same-as: sdag-max-legacy-zero-sign

define float @greater(float %a, float %b) {
  %is_first = fcmp ogt float %a, %b
  %result = select i1 %is_first, float %a, float %b
  ret float %result
}
