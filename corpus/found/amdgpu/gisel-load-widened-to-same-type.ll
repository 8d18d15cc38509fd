; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel
; pass: legalizer
; kind: hang
; wrong: An aligned load of 80 bits is widened by rounding its number of elements up to a power of two, which leaves two i40 as they are, so the same load is widened again without end.
; source: none found

define void @load_two_i40(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %narrow = load <2 x i40>, ptr addrspace(1) %in, align 16
  %wide = zext <2 x i40> %narrow to <2 x i64>
  store <2 x i64> %wide, ptr addrspace(1) %out
  ret void
}
