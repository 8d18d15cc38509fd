; llc: 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: prologepilog
; kind: miscompile
; wrong: The frame index of an S_CSELECT is computed with S_LSHR and S_ADD after the compare, which overwrite SCC, so the wrong object is selected.

define i32 @select_a_stack_object(i32 inreg %a, i32 inreg %b, i32 %value) {
  %first = alloca [16 x i32], align 4, addrspace(5)
  %second = alloca [16 x i32], align 4, addrspace(5)
  store i32 1, ptr addrspace(5) %first
  %less = icmp ult i32 %a, %b
  %chosen = select i1 %less, ptr addrspace(5) %first, ptr addrspace(5) %second
  store i32 %value, ptr addrspace(5) %chosen
  %result = load i32, ptr addrspace(5) %first
  ret i32 %result
}
