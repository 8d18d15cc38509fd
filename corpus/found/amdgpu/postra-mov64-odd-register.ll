; llc: 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel
; pass: postrapseudos
; kind: verifier
; wrong: AV_MOV_B64_IMM_PSEUDO may write a pair that starts at an odd register, but becomes a V_MOV_B64, which may not: "Subtarget requires even aligned vector registers".
; source: https://github.com/llvm/llvm-project/pull/160547

define void @word_then_long(ptr addrspace(1) %out) {
  %next = getelementptr inbounds i8, ptr addrspace(1) %out, i64 4
  store i32 1, ptr addrspace(1) %out, align 4
  store i64 1, ptr addrspace(1) %next, align 4
  ret void
}
