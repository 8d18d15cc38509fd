; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -global-isel
; pass: legalizer
; kind: verifier
; wrong: When all partial products for one word of a 128-bit product are known to be zero, that word has no register, and a G_UADDE reads $noreg: "Generic instruction is missing a virtual register type".
; source: https://github.com/llvm/llvm-project/pull/215356
; confirmed: reading

define i128 @multiply(i64 %x, i64 %y) {
  %left = zext i64 %x to i128
  %right = zext i64 %y to i128
  %product = mul i128 %left, %right
  ret i128 %product
}
