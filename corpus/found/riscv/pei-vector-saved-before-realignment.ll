; llc: 19 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: prologepilog
; kind: miscompile
; wrong: A callee-saved vector register is stored before the stack pointer is realigned and reloaded at the same offset after it, so v1 comes back from another address.
; source: none found
; confirmed: QEMU, reading

define riscv_vector_cc void @realigned() nounwind {
  %slot = alloca i32, align 64
  store volatile i32 0, ptr %slot
  call void asm sideeffect "", "~{v1}"()
  ret void
}
