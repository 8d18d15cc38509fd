; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; pass: amdgpu-isel
; kind: miscompile
; wrong: A negation of two floats is selected as V_PK_ADD_F32, which flushes denormals, although fneg only flips a bit.
; source: https://github.com/llvm/llvm-project/pull/195585 (replaces the pattern, for the sign of zero)
; confirmed: reading

define <2 x float> @negate(<2 x float> %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %result = fneg <2 x float> %x
  ret <2 x float> %result
}
