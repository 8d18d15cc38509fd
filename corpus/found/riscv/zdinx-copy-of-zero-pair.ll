; llc: 21 22 23
; args: -mtriple=riscv32 -mattr=+zdinx
; pass: postrapseudos
; kind: verifier
; wrong: The high half of the register pair for zero is copied as if it were a register, and the copy becomes a vector move. Without the verifier, the high word of the stored 0.0 is whatever a2 held.
; source: https://github.com/llvm/llvm-project/pull/209964
; confirmed: reading

define i16 @zero_pair(ptr noalias %out, ptr noalias %in, float %f32.1, i32 %i32.2, i64 %i64.3, i32 %i32.4, i32 zeroext %i32.5) nounwind {
entry:
  br label %loop.8
loop.8:
  br label %latch.9
latch.9:
  %t.19 = icmp ult i32 1, 1
  br i1 %t.19, label %loop.8, label %exit.10
exit.10:
  br i1 true, label %then.31, label %else.32
then.31:
  br i1 true, label %then.35, label %else.36
then.35:
  br label %join.37
else.36:
  br label %join.37
join.37:
  br label %join.33
else.32:
  br label %join.33
join.33:
  br label %loop.53
loop.53:
  br i1 true, label %then.61, label %join.63
then.61:
  br label %join.63
join.63:
  br label %latch.54
latch.54:
  %t.71 = icmp ult i32 1, 1
  br i1 %t.71, label %loop.53, label %exit.55
exit.55:
  %f64.74 = call double @llvm.minimum(double 1.0, double 0.0)
  br i1 true, label %then.75, label %else.76
then.75:
  br label %join.77
else.76:
  br label %join.77
join.77:
  %i1.80 = call i1 @llvm.ctlz(i1 true, i1 false)
  br i1 %i1.80, label %then.83, label %join.85
then.83:
  br i1 true, label %then.91, label %join.93
then.91:
  br label %join.93
join.93:
  br label %join.85
join.85:
  br i1 true, label %then.105, label %join.107
then.105:
  br label %join.107
join.107:
  br i1 true, label %then.133, label %join.135
then.133:
  br label %join.135
join.135:
  %t.147 = getelementptr inbounds i8, ptr %out, i32 128
  store double %f64.74, ptr %t.147, align 8
  ret i16 1
}
