; llc: 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010
; pass: postmisched
; kind: hang
; wrong: The hazard between a floating-point atomic and S_DENORM_MODE is measured in the block and not in the schedule, so no stall clears it and the scheduler waits for ever.
; source: none found
; confirmed: reading

define void @flush_after_atomic(ptr addrspace(1) %p, float %x) {
  %old = atomicrmw fmin ptr addrspace(1) %p, float %x syncscope("wavefront") monotonic, !amdgpu.no.fine.grained.memory !{}
  call void @llvm.amdgcn.s.setreg(i32 6401, i32 0)
  ret void
}
