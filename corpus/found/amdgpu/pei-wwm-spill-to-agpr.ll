; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0
; pass: prologepilog
; kind: miscompile
; wrong: A whole-wave register is spilled to a free AGPR, which overwrites that AGPR in the lanes that are inactive in the caller.
; source: none found
; confirmed: reading

define i16 @whole_wave_spill(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 zeroext %i32.1, i64 %i64.2, i64 %i64.3) nounwind {
entry:
  br label %loop.13
loop.13:
  br label %latch.14
latch.14:
  %t.31 = icmp ult i32 %i32.1, 1
  br i1 %t.31, label %loop.13, label %exit.15
exit.15:
  ret i16 1
}
