; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx700
; pass: amdgpu-isel
; kind: miscompile
; wrong: Two 16-bit counts are packed with an OR and no mask. A zero in element 0 only makes that element poison, but its count of -1 also turns element 1 into 0xffff.
; source: none found
; confirmed: reading

define void @leading_zeros(<2 x i16> %x, ptr addrspace(1) %p) {
  %counts = call <2 x i16> @llvm.ctlz.v2i16(<2 x i16> %x, i1 true)
  store <2 x i16> %counts, ptr addrspace(1) %p
  ret void
}
