; llc: 19 20 21 22 23
; args: -mtriple=riscv64 -mattr=+e,+v -target-abi=lp64e
; pass: prologepilog
; kind: miscompile
; wrong: Vectors raise the alignment of the frame above that of the lp64e stack, so the epilogue restores the stack pointer from a frame pointer that no prologue has set.
; source: https://github.com/llvm/llvm-project/issues/100822
; confirmed: reading

define void @nothing() {
  ret void
}
