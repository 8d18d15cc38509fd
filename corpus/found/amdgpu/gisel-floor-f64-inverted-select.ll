; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti -global-isel
; pass: legalizer
; kind: miscompile
; wrong: The expansion of a 64-bit floor tests for ordered where it means unordered, so it subtracts every number from itself.
; source: none found
; confirmed: reading

define double @round_down(double %x) {
  %result = call double @llvm.floor.f64(double %x)
  ret double %result
}
