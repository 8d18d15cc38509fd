; llc: 19 20 21 22 23
; args: -mtriple=riscv32 -mattr=+zdinx
; pass: riscv-expand-pseudo
; kind: verifier
; wrong: A store of a register pair is split into two stores, of which one reads an undefined half without an undef flag.
; source: none found

define i32 @half_defined_pair(ptr noalias %out, ptr noalias %in, float %f32.1, half %f16.2, i64 %i64.3, i32 %i32.4, double %f64.5, i64 %i64.6) nounwind {
entry:
  %t.16 = getelementptr inbounds i8, ptr %in, i32 16
  %v4i8.17 = load <4 x i8>, ptr %t.16, align 4
  %v4i1.18 = trunc <4 x i8> %v4i8.17 to <4 x i1>
  %v4f16.19 = select <4 x i1> %v4i1.18, <4 x half> <half -2.0, half 2.0, half 0.5, half 3.0>, <4 x half> splat (half -1.0)
  %v4i1.20 = fcmp one <4 x half> %v4f16.19, <half 255.0, half 255.0, half 2.0, half -1.0>
  %v4f16.21 = select <4 x i1> %v4i1.20, <4 x half> %v4f16.19, <4 x half> <half 255.0, half 255.0, half 2.0, half -1.0>
  %v4f16.22 = call <4 x half> @llvm.sqrt(<4 x half> %v4f16.19)
  %v4f16.23 = call <4 x half> @llvm.maxnum(<4 x half> %v4f16.21, <4 x half> %v4f16.22)
  %t.44 = getelementptr inbounds i8, ptr %in, i32 0
  %v8f32.45 = load <8 x float>, ptr %t.44, align 16
  %v8i8.46 = call <8 x i8> @llvm.fptosi.sat(<8 x float> %v8f32.45)
  %i32.48 = call i32 @llvm.fptosi.sat(double %f64.5)
  %t.50 = getelementptr inbounds i8, ptr %out, i32 128
  store <4 x half> %v4f16.23, ptr %t.50, align 8
  %t.53 = getelementptr inbounds i8, ptr %out, i32 168
  store <8 x i8> %v8i8.46, ptr %t.53, align 8
  ret i32 %i32.48
}
