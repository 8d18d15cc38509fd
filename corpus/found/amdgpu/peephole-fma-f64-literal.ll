; llc: 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; pass: peephole-opt
; kind: verifier
; wrong: A 64-bit constant becomes a literal of V_FMAC_F64, although the fold is then given up: "VOP3 instruction uses literal".

define double @fma_of_two_constants(double %x) {
  %result = call double @llvm.fma.f64(double %x, double -10.0, double 5.0)
  ret double %result
}
