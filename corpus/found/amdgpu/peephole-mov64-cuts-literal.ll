; llc: 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel
; pass: peephole-opt
; kind: miscompile
; wrong: A copy of a 64-bit constant becomes S_MOV_B64, whose literal holds only 32 bits, so the inline assembly is given 3 instead of 0x100000003.
; source: none found (pull request 200576 fixes the same mistake in si-fix-sgpr-copies)
; confirmed: reading

define void @use_constant() {
  call void asm sideeffect "; use $0", "s"(i64 4294967299)
  ret void
}
