; llc: 19 20 21 22
; args: -mtriple=riscv32 -mattr=+d -global-isel
; pass: regbankselect
; kind: verifier
; wrong: With the D extension, a select of 64-bit integers is legal on RV32, and the source of its truncation is copied to the bank of 32-bit integer registers: "Register bank is too small for virtual register". LLVM 23 crashes in instruction-select instead.
; source: none found

define void @low_half(ptr %out, i64 %x) {
  %max = call i64 @llvm.umax.i64(i64 %x, i64 32767)
  %low = trunc i64 %max to i16
  store i16 %low, ptr %out
  ret void
}
