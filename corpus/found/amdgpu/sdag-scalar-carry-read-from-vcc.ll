; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: amdgpu-isel
; kind: verifier
; wrong: The uniform low half of a 128-bit sum leaves its carry in SCC, but the divergent high half reads it from VCC: "Using an undefined physical register". Without the verifier, the sum gets whatever VCC held as its carry.
; source: https://github.com/llvm/llvm-project/pull/204502
; confirmed: reading

define i128 @add(i64 %high, i64 inreg %low, i64 inreg %addend) {
  %wide_high = zext i64 %high to i128
  %shifted = shl i128 %wide_high, 64
  %wide_low = zext i64 %low to i128
  %value = or i128 %shifted, %wide_low
  %wide_addend = zext i64 %addend to i128
  %sum = add i128 %value, %wide_addend
  ret i128 %sum
}
