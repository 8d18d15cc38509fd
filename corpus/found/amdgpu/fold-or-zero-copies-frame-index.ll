; llc: 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-fold-operands
; kind: verifier
; wrong: An OR of a frame index and 0 becomes a COPY whose source is the frame index instead of a register. Without the verifier, a later pass segfaults.
; source: none found
; confirmed: reading

define i32 @frame_or_zero(ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  %address = ptrtoint ptr addrspace(5) %slot to i32
  store volatile i32 %address, ptr addrspace(1) %out
  %zero = call i32 @llvm.amdgcn.readfirstlane.i32(i32 0)
  %same = or i32 %address, %zero
  %product = mul i32 %same, %x
  ret i32 %product
}
