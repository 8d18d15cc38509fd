; llc: 20 21 22
; args: -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -global-isel -new-reg-bank-select
; pass: amdgpu-regbanklegalize
; kind: miscompile
; wrong: A uniform i1 from a trunc becomes a lane mask by a compare of all 32 bits with 0, so an even value other than 0 counts as true. LLVM 23 has the same fault with -global-isel alone.
; source: https://github.com/llvm/llvm-project/pull/212532
; confirmed: reading

define amdgpu_ps float @both(i32 inreg %uniform, i32 %divergent) {
  %odd = trunc i32 %uniform to i1
  %small = icmp ult i32 %divergent, 5
  %both = and i1 %odd, %small
  %result = select i1 %both, float 1.0, float 2.0
  ret float %result
}
