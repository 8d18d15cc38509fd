; llc: 19 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: prologepilog
; kind: miscompile
; wrong: A callee-saved vector register is stored through the base pointer before the prologue sets it, so v1 is written to wherever the caller's s1 points.
; source: none found
; confirmed: reading
; same-as: pei-vector-saved-before-realignment

define riscv_vector_cc void @with_base_pointer(i64 %count) nounwind {
  %aligned = alloca i32, align 64
  %dynamic = alloca i32, i64 %count
  store volatile i32 0, ptr %aligned
  store volatile i32 0, ptr %dynamic
  call void asm sideeffect "", "~{v1}"()
  ret void
}
