; llc: 20 21 22 23
; args: -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -mattr=+xnack -global-isel
; pass: si-load-store-opt
; kind: verifier
; wrong: Two scalar loads are merged with the alignment of the earlier one instead of the lower one. The under-aligned result is not early-clobber, so it may overwrite the address that an XNACK replay needs.
; source: https://github.com/llvm/llvm-project/pull/219886
; confirmed: reading

define amdgpu_ps i32 @higher_word_first(ptr addrspace(4) inreg %p) {
  %at8 = getelementptr inbounds i8, ptr addrspace(4) %p, i64 8
  %high = load i32, ptr addrspace(4) %at8, align 8
  %global = addrspacecast ptr addrspace(4) %p to ptr addrspace(1)
  %at4 = getelementptr inbounds i8, ptr addrspace(1) %global, i64 4
  %low = load i32, ptr addrspace(1) %at4, align 4, !invariant.load !{}
  %difference = sub i32 %high, %low
  ret i32 %difference
}
