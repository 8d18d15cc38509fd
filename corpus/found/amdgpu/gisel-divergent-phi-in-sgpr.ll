; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: regbankselect
; kind: miscompile
; wrong: A PHI of uniform values behind a divergent branch gets the SGPR bank, so all lanes see one of the values.
; source: https://github.com/llvm/llvm-project/pull/112862 (names this case as a reason for the new bank selection)
; confirmed: reading

define i32 @choose(i32 %x, ptr addrspace(1) %p) {
entry:
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %then, label %join

then:
  store i32 1, ptr addrspace(1) %p
  br label %join

join:
  %result = phi i32 [ 7, %entry ], [ 9, %then ]
  ret i32 %result
}
