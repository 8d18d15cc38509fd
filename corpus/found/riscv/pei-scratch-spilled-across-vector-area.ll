; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: prologepilog
; kind: miscompile
; wrong: An interrupt handler has no free register for the size of its vector area, so a0 is spilled at an offset from the stack pointer and reloaded at the same offset after the stack pointer has moved. The interrupted code gets another a0 back.
; source: none found
; confirmed: reading

define void @handler() nounwind "interrupt"="machine" {
  call void asm sideeffect "", "~{v8}"()
  ret void
}
