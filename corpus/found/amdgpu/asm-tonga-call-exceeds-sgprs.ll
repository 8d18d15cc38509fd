; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tonga
; pass: asm-printer
; kind: crash
; wrong: Outside HSA, a kernel that only calls an external function is refused on a processor with a fixed count of 96 SGPRs: "scalar registers (98) exceeds limit (96)".
; source: none found

declare void @callee()

define amdgpu_kernel void @kernel() {
  call void @callee()
  ret void
}
