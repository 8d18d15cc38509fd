; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: amdgpu-isel
; kind: miscompile
; wrong: A caller passes inreg arguments from s0 on, over the scratch descriptor, while the callee reads them from s16 on.
; source: https://github.com/llvm/llvm-project/pull/182754
; confirmed: reading

declare void @callee(i64 inreg)

define void @caller() {
  tail call void @callee(i64 inreg 7)
  ret void
}
