; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906
; pass: amdgpu-isel
; kind: miscompile
; wrong: A factor whose second byte cannot be traced is taken for a single byte, so products of 14-bit values become a V_DOT4 of their low bytes.
; source: https://github.com/llvm/llvm-project/pull/220169
; confirmed: reading

define i16 @wide_products(i16 %a, i16 %b, i16 %e) {
  %x = and i16 %a, 16383
  %y = and i16 %b, 16383
  %xx = mul i16 %x, %x
  %yy = mul i16 %y, %y
  %inner = add i16 %yy, %e
  %result = add i16 %xx, %inner
  ret i16 %result
}
