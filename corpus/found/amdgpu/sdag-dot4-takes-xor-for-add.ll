; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906
; pass: amdgpu-isel
; kind: miscompile
; wrong: A chain of byte products is followed through any operation as if it were an addition, so a*b + (c*d ^ e) becomes a V_DOT4 that adds e.
; source: https://github.com/llvm/llvm-project/pull/198412
; confirmed: reading

define i8 @products(i8 %a, i8 %b, i8 %c, i8 %d, i8 %e) {
  %ab = mul i8 %a, %b
  %cd = mul i8 %c, %d
  %inner = xor i8 %cd, %e
  %result = add i8 %ab, %inner
  ret i8 %result
}
