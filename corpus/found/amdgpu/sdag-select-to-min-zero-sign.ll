; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: miscompile
; wrong: A select of the smaller of a value and +0.0 becomes a minimum, which gives -0.0 where the select gives +0.0.
; source: https://github.com/llvm/llvm-project/issues/93414 (fixed by pull request 210077)
; confirmed: reading

define double @not_positive(i16 %x) {
  %magnitude = sitofp i16 %x to double
  %negative = call double @llvm.copysign.f64(double %magnitude, double -1.0)
  %is_less = fcmp olt double %negative, 0.0
  %result = select i1 %is_less, double %negative, double 0.0
  ret double %result
}
