; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel
; pass: amdgpu-prelegalizer-combiner
; kind: miscompile
; wrong: A store of an undefined value is removed although it is volatile, so the access never happens.
; source: https://github.com/llvm/llvm-project/pull/200099
; confirmed: reading

define void @touch(ptr addrspace(1) %register) {
  store volatile i32 poison, ptr addrspace(1) %register
  ret void
}
