; llc: 20 21 22
; args: -mtriple=riscv32 -global-isel
; pass: riscv-postlegalizer-combiner
; kind: miscompile
; wrong: The rule that turns the subtraction of a constant into an addition matches through a COPY, but then reads the COPY as if it were the constant, so -1 minus -1 gives -1 instead of 0.
; source: none found (pull request 114309 added the rule)
; confirmed: reading

define i1 @saturating_difference(ptr %out, i64 %x) {
  %even = and i64 %x, -2
  store i64 %even, ptr %out
  %result = call i1 @llvm.ssub.sat.i1(i1 true, i1 true)
  ret i1 %result
}
