; llc: 19 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v,+save-restore
; pass: prologepilog
; kind: miscompile
; wrong: The offset of a scalable object counts the registers that __riscv_save_2 stores as local variables, so the vector is written over the saved s0 and ra.
; source: none found
; confirmed: QEMU, reading

define void @vector_on_stack(<vscale x 2 x i32> %value) nounwind {
  %slot = alloca <vscale x 2 x i32>
  store volatile <vscale x 2 x i32> %value, ptr %slot
  call void asm sideeffect "", "~{x8},~{x9}"()
  ret void
}
