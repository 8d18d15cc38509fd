; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: ir-passes
; kind: miscompile
; wrong: amdgpu-promote-alloca uses the index of a getelementptr without inbounds as a vector index, although the offset wraps. Index 0x40000000 is element 0, but the store to it is lost.
; source: none found
; confirmed: reading

define i32 @first_element(i32 %index) {
  %array = alloca [4 x i32], addrspace(5)
  store i32 1, ptr addrspace(5) %array
  %low = and i32 %index, 3
  %wrapping = or i32 %low, 1073741824
  %element = getelementptr [4 x i32], ptr addrspace(5) %array, i32 0, i32 %wrapping
  store i32 2, ptr addrspace(5) %element
  %result = load i32, ptr addrspace(5) %array
  ret i32 %result
}
