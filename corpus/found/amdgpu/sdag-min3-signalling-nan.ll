; llc: 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti
; pass: amdgpu-isel
; kind: miscompile
; wrong: Two minimumnum, of scalars or vectors, become V_MIN3_F32 on inputs that were not quieted, so a signalling NaN as the last operand gives NaN instead of the least of the others.
; source: none found
; confirmed: reading

define <2 x float> @least(<2 x float> %a, <2 x float> %b, <2 x float> %c) {
  %first = call <2 x float> @llvm.minimumnum.v2f32(<2 x float> %a, <2 x float> %b)
  %result = call <2 x float> @llvm.minimumnum.v2f32(<2 x float> %first, <2 x float> %c)
  ret <2 x float> %result
}
