; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 -global-isel
; pass: instruction-select
; kind: miscompile
; wrong: An index past the end of a vector, which only makes the result poison, is used to write a register outside it.
; source: none found
; confirmed: reading
; same-as: sdag-insert-past-the-end

define void @insert(ptr addrspace(1) %p, <16 x i32> %v, i32 inreg %index, i32 %kept) {
  %changed = insertelement <16 x i32> %v, i32 5, i32 %index
  store <16 x i32> %changed, ptr addrspace(1) %p
  ret void
}
