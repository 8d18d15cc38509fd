; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti -global-isel
; pass: legalizer
; kind: miscompile
; wrong: The expansion of a 64-bit roundeven gives +0.0 for a negative value that rounds to zero.
; source: none found
; confirmed: reading

define double @round_to_even(double %x) {
  %result = call double @llvm.roundeven.f64(double %x)
  ret double %result
}
