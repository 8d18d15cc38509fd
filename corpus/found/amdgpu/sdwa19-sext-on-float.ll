; llc: 19 20
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; pass: si-peephole-sdwa
; kind: miscompile
; wrong: A sign-extended byte is folded into a float compare, where the sext bit means neg.
define void @sdwa19_sext_on_float(i64 %i64.1, float %f32.6, ptr addrspace(1) %ptr.9) nounwind {
  %v2i32.2 = bitcast i64 %i64.1 to <2 x i32>
  %i32.3 = extractelement <2 x i32> %v2i32.2, i32 1
  %i32.4 = call i32 @llvm.amdgcn.sbfe(i32 %i32.3, i32 0, i32 8)
  %f32.5 = bitcast i32 %i32.4 to float
  %i1.7 = fcmp ugt float %f32.5, %f32.6
  %i32.8 = select i1 %i1.7, i32 1, i32 0
  store i32 %i32.8, ptr addrspace(1) %ptr.9, align 4
  ret void
}
