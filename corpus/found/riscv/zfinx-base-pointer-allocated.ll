; llc: 20 21 22 23
; args: -mtriple=riscv32 -mattr=+zdinx
; pass: prologepilog
; kind: miscompile
; wrong: With floats in integer registers, the 32-bit part of the base pointer is not reserved, so a float overwrites it.
; source: none found
; confirmed: reading

declare i32 @callee(i32, i64, i32, i32, i64, i32, i32, i32, i32, i64)
define i16 @float_in_base_pointer(ptr noalias %out, ptr noalias %in, half %f16.1, i32 %i32.2, float %f32.3, i32 zeroext %i32.4) nounwind {
entry:
  %i64.6 = call i64 @llvm.fptosi.sat(float %f32.3)
  %i64.9 = call i64 @llvm.fptosi.sat(half %f16.1)
  %i32.13 = call i32 @callee(i32 -1051544859, i64 %i64.6, i32 3, i32 %i32.2, i64 %i64.9, i32 %i32.4, i32 1, i32 %i32.4, i32 1, i64 5)
  %t.16 = alloca i32, i32 %i32.2, align 4096
  %t.18 = getelementptr i32, ptr %t.16, i32 1
  store i32 1, ptr %t.18
  %t.40 = getelementptr inbounds i8, ptr %out, i32 64
  store i32 %i32.13, ptr %t.40, align 4
  ret i16 1
}
