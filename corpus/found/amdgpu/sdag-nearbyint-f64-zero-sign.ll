; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti
; pass: amdgpu-isel
; kind: miscompile
; wrong: The expansion of a 64-bit nearbyint gives +0.0 for a negative value that rounds to zero.
; source: none found
; confirmed: reading
; same-as: gisel-roundeven-f64-zero-sign

define double @round_to_integer(double %x) {
  %result = call double @llvm.nearbyint.f64(double %x)
  ret double %result
}
