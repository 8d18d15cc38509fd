; llc: 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -global-isel
; pass: instruction-select
; kind: miscompile
; wrong: A vector of a constant and the high half of a register is built by shifting the whole register left by 16, so element 1 gets the old element 0.
; source: none found
; confirmed: reading

define void @replace_low(ptr addrspace(1) %p) {
  %pair = load <2 x i16>, ptr addrspace(1) %p
  %result = shufflevector <2 x i16> %pair, <2 x i16> <i16 4, i16 4>, <2 x i32> <i32 2, i32 1>
  store <2 x i16> %result, ptr addrspace(1) %p
  ret void
}
