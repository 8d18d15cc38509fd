; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti
; pass: amdgpu-isel
; kind: miscompile
; wrong: A select of the greater value becomes V_MAX_LEGACY_F32, which takes the other operand when the two are zeros of different signs.
; source: https://github.com/llvm/llvm-project/pull/220519
; confirmed: reading

define float @greater(float %a, float %b) {
  %is_first = fcmp uge float %a, %b
  %result = select i1 %is_first, float %a, float %b
  ret float %result
}
