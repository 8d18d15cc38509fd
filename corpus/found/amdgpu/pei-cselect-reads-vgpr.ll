; llc: 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: prologepilog
; kind: verifier
; wrong: While SCC stays live, the frame index of a scalar instruction is computed in a VGPR, which the instruction then reads: "Operand has incorrect register class".

define i32 @two_selects_on_one_compare(i32 inreg %a, i32 inreg %b) {
  %first = alloca [16 x i32], align 4, addrspace(5)
  %second = alloca [16 x i32], align 4, addrspace(5)
  store i32 1, ptr addrspace(5) %first
  %less = icmp ult i32 %a, %b
  %chosen = select i1 %less, ptr addrspace(5) %first, ptr addrspace(5) %second
  %value = select i1 %less, i32 5, i32 %b
  store i32 2, ptr addrspace(5) %chosen
  %loaded = load i32, ptr addrspace(5) %first
  %result = add i32 %loaded, %value
  ret i32 %result
}
