; llc: 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: prologepilog
; kind: miscompile
; wrong: Each step of the prologue counts pages from its own start, and forgets what earlier steps left unprobed. The first probe is 10120 bytes below the saved ra, so the frame can jump over a guard page.
; source: none found
; confirmed: QEMU, reading

declare void @use(ptr, ptr)

define void @array_and_vector() nounwind "probe-stack"="inline-asm" {
  %array = alloca [6000 x i8]
  %vector = alloca <vscale x 2 x i32>
  call void @use(ptr %array, ptr %vector)
  ret void
}
