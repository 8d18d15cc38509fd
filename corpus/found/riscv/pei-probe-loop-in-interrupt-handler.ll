; llc: 20 21 22 23
; args: -mtriple=riscv64
; pass: prologepilog
; kind: miscompile
; wrong: The loop that probes a large frame uses t1 and t2, which an interrupt handler does not save for it, so the interrupted code gets other values back in both.
; source: none found (issue 198699 is about the same two registers in a shrink-wrapped prologue)
; confirmed: reading

define void @handler_with_buffer() nounwind "interrupt"="machine" "probe-stack"="inline-asm" {
  %buffer = alloca [24000 x i8]
  store volatile i8 1, ptr %buffer
  ret void
}
