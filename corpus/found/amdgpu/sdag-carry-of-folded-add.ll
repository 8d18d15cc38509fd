; llc: 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: miscompile
; wrong: An add is folded into the add with carry that reads it, although the carry-out is used. When %a + %b wraps, an overflow is reported that the increment does not have.
; source: https://github.com/llvm/llvm-project/pull/204362
; confirmed: reading

define { i64, i1 } @increment(i32 %low, i32 %a, i32 %b) {
  %high = add i32 %a, %b
  %half = insertelement <2 x i32> poison, i32 %low, i32 0
  %both = insertelement <2 x i32> %half, i32 %high, i32 1
  %wide = bitcast <2 x i32> %both to i64
  %result = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %wide, i64 1)
  ret { i64, i1 } %result
}
