; llc: 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -global-isel
; pass: postrapseudos
; kind: crash
; wrong: A uniform vector is split into 16-bit elements by copies from the high halves of SGPRs, which have no register class, so the expansion of such a copy ends in a segfault.
; source: https://github.com/llvm/llvm-project/pull/188781 (pull request 171653 for the new bank selection)

define amdgpu_kernel void @copy_three_shorts(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %shorts = load <3 x i16>, ptr addrspace(1) %in, align 8
  store <3 x i16> %shorts, ptr addrspace(1) %out, align 8
  ret void
}
