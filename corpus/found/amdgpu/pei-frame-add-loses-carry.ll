; llc: 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; pass: prologepilog
; kind: miscompile
; wrong: V_ADD_CO of a frame index becomes two additions, and only the second gives the carry or clamps. With v0 = -1 the carry is 0, although the object's address is not.
; source: none found
define void @pei_frame_add_loses_carry(i32 %i32.4, ptr addrspace(1) %ptr.8) nounwind {
  %ptr.2 = alloca [16 x i8], align 4, addrspace(5)
  %i32.3 = ptrtoint ptr addrspace(5) %ptr.2 to i32
  %both.5 = call { i32, i1 } @llvm.uadd.with.overflow(i32 %i32.3, i32 %i32.4)
  %i1.7 = extractvalue { i32, i1 } %both.5, 1
  %i32.9 = select i1 %i1.7, i32 1, i32 0
  store volatile i32 %i32.9, ptr addrspace(1) %ptr.8
  ret void
}
