; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: miscompile
; wrong: A vector of two halves whose second element is -0.0 is built by clearing the high 16 bits, which gives +0.0.
; source: none found
; confirmed: reading

define <2 x half> @pair_with_minus_zero(half %x) {
  %result = insertelement <2 x half> <half poison, half -0.0>, half %x, i32 0
  ret <2 x half> %result
}
