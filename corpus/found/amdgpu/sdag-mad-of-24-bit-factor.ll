; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; pass: amdgpu-isel
; kind: miscompile
; wrong: A 24-bit product and a sum become a 64-bit multiply-add whose factor is no longer cut to 24 bits.
; source: https://github.com/llvm/llvm-project/pull/198729
; confirmed: reading

define i64 @scale_and_add(i64 %x) {
  %low = and i64 %x, 16777215
  %product = mul i64 %low, 9876543
  %result = add i64 %x, %product
  ret i64 %result
}
