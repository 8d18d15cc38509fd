; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti -global-isel
; pass: legalizer
; kind: miscompile
; wrong: The expansion of a 64-bit ceil adds +0.0 to -0.0, so a value between -1 and 0 gives +0.0.
; source: none found
; confirmed: reading

define double @round_up(double %x) {
  %result = call double @llvm.ceil.f64(double %x)
  ret double %result
}
