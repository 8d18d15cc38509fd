; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=gfx900 -global-isel
; pass: instruction-select
; kind: miscompile
; wrong: A variable index of 64-bit elements in SGPRs is put in M0 as it is, although S_MOVRELS_B64 counts in 32-bit registers.
; source: https://github.com/llvm/llvm-project/pull/216698
; confirmed: reading

define amdgpu_ps void @element(<8 x i64> inreg %v, i32 inreg %i, ptr addrspace(1) %p) {
  %index = and i32 %i, 7
  %result = extractelement <8 x i64> %v, i32 %index
  store i64 %result, ptr addrspace(1) %p
  ret void
}
