; llc: 19 20 21 22 23
; args: -mtriple=riscv64 -global-isel
; pass: legalizer
; kind: miscompile
; wrong: A bitreverse of three bytes is lowered through a bswap of an odd number of bytes, which loses the middle one.
; source: none found
; confirmed: reading

define i24 @reverse(i24 %x) {
  %result = call i24 @llvm.bitreverse.i24(i24 %x)
  ret i24 %result
}
