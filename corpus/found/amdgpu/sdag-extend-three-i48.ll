; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: crash
; wrong: Type legalization fails on a loaded vector of three i48 that is extended to i64, although it handles two or four: "Do not know how to promote this operator's operand!".
; source: none found (pull request 178144 fixed the same error for ANY_EXTEND_VECTOR_INREG)

define <3 x i64> @widen_three_i48(ptr addrspace(1) %in) {
  %narrow = load <3 x i48>, ptr addrspace(1) %in, align 16
  %wide = zext <3 x i48> %narrow to <3 x i64>
  ret <3 x i64> %wide
}
