; llc: 19 20 21 22
; args: -mtriple=riscv64 -mattr=+e,+v -target-abi=lp64e -global-isel
; pass: prologepilog
; kind: miscompile
; wrong: With vectors on RVE, the epilogue restores the stack pointer from a frame pointer that no prologue has set.

define void @nothing() {
  ret void
}
