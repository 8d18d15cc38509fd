; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: ir-passes
; kind: miscompile
; wrong: A division of 24-bit values is done with a reciprocal whose error makes the quotient of a large dividend one too high.
; source: https://github.com/llvm/llvm-project/pull/201186
; confirmed: reading

define i32 @divide(i32 %x, i32 %y) {
  %dividend = and i32 %x, 16777215
  %divisor = and i32 %y, 16777215
  %result = udiv i32 %dividend, %divisor
  ret i32 %result
}
