; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-mode-register
; kind: miscompile
; wrong: The rounding mode that a 16-bit interpolation needs is set and not restored before a return.
; source: https://github.com/llvm/llvm-project/pull/222247 (same cause, shown with fptrunc.round)
; confirmed: reading

define float @interpolate(float %i, i32 inreg %parameters) {
  %result = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 1, i32 0, i1 false, i32 %parameters)
  ret float %result
}
