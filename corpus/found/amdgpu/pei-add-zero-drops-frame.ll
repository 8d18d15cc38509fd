; llc: 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: prologepilog
; kind: miscompile
; wrong: V_ADD of a frame index and an immediate that cancels its offset becomes a move of 0, without the frame register.
; source: none found
define void @pei_add_zero_drops_frame(i32 %i32.5, ptr addrspace(1) %ptr.11) nounwind {
  %ptr.1 = alloca [64 x i8], align 256, addrspace(5)
  %i32.2 = call i32 @llvm.amdgcn.readfirstlane(i32 0)
  %i32.3 = ptrtoint ptr addrspace(5) %ptr.1 to i32
  %i32.4 = add i32 %i32.2, %i32.3
  store i16 1, ptr addrspace(5) %ptr.1, align 2
  %ptr.7 = inttoptr i32 %i32.4 to ptr addrspace(5)
  %i16.8 = load i16, ptr addrspace(5) %ptr.7, align 2
  %v2i16.10 = insertelement <2 x i16> splat (i16 1), i16 %i16.8, i32 1
  store volatile <2 x i16> %v2i16.10, ptr addrspace(1) %ptr.11
  ret void
}
