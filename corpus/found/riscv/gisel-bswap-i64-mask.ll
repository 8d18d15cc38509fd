; llc: 19 20 21 22
; args: -mtriple=riscv64 -global-isel
; pass: legalizer
; kind: miscompile
; wrong: The mask for the fourth byte of a 64-bit bswap is sign-extended, so high bytes of the source get into the result.
; source: https://github.com/llvm/llvm-project/issues/199386 (fixed by pull request 199387)
; confirmed: reading

define i64 @swap(i64 %x) {
  %result = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %result
}
