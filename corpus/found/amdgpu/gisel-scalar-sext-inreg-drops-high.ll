; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -O0
; pass: instruction-select
; kind: miscompile
; wrong: G_SEXT_INREG from more than 32 bits in SGPRs is selected with an undefined high half as its source.
; source: none found
; confirmed: reading

define void @extend_48_bits(ptr addrspace(1) %p, i64 inreg %x) {
  %narrow = trunc i64 %x to i48
  %result = sext i48 %narrow to i64
  store i64 %result, ptr addrspace(1) %p
  ret void
}
