; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+v,+prefer-vsetvli-over-read-vlenb
; pass: prologepilog
; kind: miscompile
; wrong: A shrink-wrapped prologue measures the frame with a vsetvli, in a block that relies on the vl and vtype of its predecessor. The store to %out then writes a whole register instead of 2 bytes.

define void @vector_slot_on_one_path(ptr %in, ptr %out, i1 %skip) nounwind {
entry:
  %slot = alloca <vscale x 8 x i8>
  %pair = load volatile <2 x i8>, ptr %in
  br i1 %skip, label %exit, label %copy

copy:
  store <2 x i8> %pair, ptr %out
  store volatile i8 0, ptr %slot
  br label %exit

exit:
  ret void
}
