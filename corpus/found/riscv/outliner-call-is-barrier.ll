; llc: 21 22 23
; args: -mtriple=riscv32
; pass: machine-outliner
; kind: verifier
; wrong: The call of an outlined sequence returns, but PseudoCALLReg is marked as a barrier, so a block that ends with it and falls through does not verify. The assembly is right.
; source: https://github.com/llvm/llvm-project/pull/214155

define void @outlined_tail(ptr noalias %out, ptr noalias %in, i64 %i64.1, i32 %i32.2, i32 %i32.3) nounwind minsize {
entry:
  %i1.4 = trunc i32 %i32.2 to i1
  %i8.8 = sext i1 %i1.4 to i8
  br i1 %i1.4, label %then.5, label %join.7
then.5:
  br label %join.7
join.7:
  %i8.9 = phi i8 [ 0, %then.5 ], [ %i8.8, %entry ]
  %i32.10 = call i32 @llvm.fshr(i32 %i32.2, i32 %i32.2, i32 3484)
  %i32.11 = and i32 %i32.10, 7
  br label %loop.12
loop.12:
  %i32.17 = phi i32 [ 0, %join.7 ], [ %next.15, %latch.13 ]
  %i32.18 = phi i32 [ 511, %join.7 ], [ %carried.16, %latch.13 ]
  %i64.19 = call i64 @llvm.fshr(i64 %i64.1, i64 %i64.1, i64 %i64.1)
  %i64.20 = call i64 @llvm.fshr(i64 %i64.1, i64 %i64.1, i64 68719476735)
  %i64.21 = xor i64 %i64.20, -1
  %i64.22 = and i64 %i64.19, %i64.20
  %i64.23 = and i64 %i64.19, %i64.21
  %i64.24 = add i64 %i64.22, %i64.23
  %i64.25 = lshr i64 %i64.23, 24
  %i64.26 = and i64 %i64.25, 255
  %i64.27 = shl i64 %i64.26, 0
  %i64.28 = ashr i64 %i64.23, 56
  %i64.29 = and i64 %i64.28, 255
  %i64.30 = shl i64 %i64.29, 8
  %i64.31 = or i64 %i64.27, %i64.30
  %i64.32 = lshr i64 %i64.24, 56
  %i64.33 = and i64 %i64.32, 255
  %i64.34 = shl i64 %i64.33, 16
  %i64.35 = or i64 %i64.31, %i64.34
  %i64.36 = lshr i64 %i64.24, 24
  %i64.37 = and i64 %i64.36, 255
  %i64.38 = shl i64 %i64.37, 24
  %i64.39 = or i64 %i64.35, %i64.38
  %i64.40 = call i64 @llvm.bswap(i64 %i64.31)
  %i64.41 = call i64 @llvm.fshr(i64 %i64.23, i64 %i64.39, i64 %i64.40)
  %i1.42 = icmp sgt i64 %i64.24, %i64.41
  %i64.43 = sub i64 %i64.24, %i64.41
  %i64.44 = call i64 @llvm.ctlz(i64 %i64.24, i1 false)
  %i64.45 = select i1 %i1.42, i64 %i64.43, i64 %i64.44
  %i64.46 = srem i64 %i64.44, 4611686018427383808
  %i64.47 = call i64 @llvm.smax(i64 %i64.46, i64 17179869183)
  %i64.48 = call i64 @llvm.umin(i64 %i64.47, i64 127)
  %i32.49 = trunc i64 %i64.48 to i32
  %i32.50 = or i32 %i32.49, %i32.18
  br label %latch.13
latch.13:
  %carried.16 = add i32 %i32.18, %i32.50
  %next.15 = add i32 %i32.17, 1
  %t.51 = icmp ult i32 %i32.17, %i32.11
  br i1 %t.51, label %loop.12, label %exit.14
exit.14:
  %i32.52 = phi i32 [ %carried.16, %latch.13 ]
  br i1 %i1.42, label %then.53, label %join.55
then.53:
  %i32.56 = and i32 %i32.18, 7
  br label %loop.57
loop.57:
  %i32.62 = phi i32 [ 0, %then.53 ], [ %next.60, %latch.58 ]
  %i8.63 = phi i8 [ 64, %then.53 ], [ %carried.61, %latch.58 ]
  %i8.64 = select i1 %i1.42, i8 %i8.8, i8 %i8.8
  %i8.65 = xor i8 %i8.9, -1
  %i8.66 = and i8 %i8.64, %i8.9
  %i8.67 = and i8 3, %i8.65
  %i8.68 = or i8 %i8.66, %i8.67
  br label %latch.58
latch.58:
  %carried.61 = add i8 %i8.63, %i8.68
  %next.60 = add i32 %i32.62, 1
  %t.69 = icmp ult i32 %i32.62, %i32.56
  br i1 %t.69, label %loop.57, label %exit.59
exit.59:
  %i8.70 = phi i8 [ %carried.61, %latch.58 ]
  %i16.71 = zext i8 %i8.70 to i16
  %i16.72 = select i1 %i1.42, i16 -3968, i16 %i16.71
  %i16.73 = xor i16 %i16.72, %i16.71
  %i16.74 = call i16 @llvm.ssub.sat(i16 %i16.72, i16 %i16.73)
  %i16.75 = and i16 %i16.74, 15
  %i16.76 = ashr i16 %i16.73, %i16.75
  %t.77 = getelementptr inbounds i8, ptr %out, i32 64
  store i16 %i16.76, ptr %t.77, align 2
  br label %join.55
join.55:
  %i1.78 = phi i1 [ true, %exit.59 ], [ %i1.4, %exit.14 ]
  %i16.79 = trunc i64 %i64.38 to i16
  %i1.80 = icmp ugt i16 %i16.79, 511
  %i16.81 = sub i16 %i16.79, 511
  %i16.82 = select i1 %i1.80, i16 -1, i16 %i16.81
  %i8.83 = call i8 @llvm.uadd.sat(i8 %i8.8, i8 -2)
  %i64.84 = lshr i64 %i64.48, 57
  %i64.85 = and i64 %i64.84, 16777215
  %i64.86 = and i64 9007199254740992, 16777215
  %i64.87 = sub nsw i64 %i64.85, %i64.86
  %i64.88 = and i64 %i64.47, %i64.87
  %i32.89 = and i32 %i32.50, 7
  br label %loop.90
loop.90:
  %i32.95 = phi i32 [ 0, %join.55 ], [ %next.93, %latch.91 ]
  %i16.96 = phi i16 [ -4096, %join.55 ], [ %carried.94, %latch.91 ]
  %i1.97 = trunc i8 %i8.9 to i1
  br i1 %i1.97, label %then.98, label %else.99
then.98:
  %i64.101 = and i64 %i64.87, 255
  %i64.102 = and i64 %i64.88, 255
  %i64.103 = mul nsw i64 %i64.101, %i64.102
  %t.104 = getelementptr inbounds i8, ptr %out, i32 72
  store i64 %i64.103, ptr %t.104, align 8
  br label %join.100
else.99:
  %i64.105 = call i64 @llvm.bswap(i64 %i64.88)
  %t.106 = getelementptr inbounds i8, ptr %out, i32 80
  store i64 %i64.105, ptr %t.106, align 8
  br label %join.100
join.100:
  %i64.107 = phi i64 [ %i64.102, %then.98 ], [ %i64.38, %else.99 ]
  br label %latch.91
latch.91:
  %carried.94 = and i16 %i16.96, %i16.96
  %next.93 = add i32 %i32.95, 1
  %t.108 = icmp ult i32 %i32.95, %i32.89
  br i1 %t.108, label %loop.90, label %exit.92
exit.92:
  %i16.109 = phi i16 [ %carried.94, %latch.91 ]
  %i8.110 = urem i8 %i8.83, 8
  %t.111 = call { i8, i1 } @llvm.sadd.with.overflow(i8 %i8.110, i8 127)
  %i8.112 = extractvalue { i8, i1 } %t.111, 0
  %i1.113 = extractvalue { i8, i1 } %t.111, 1
  %i8.114 = trunc i64 %i64.31 to i8
  %i8.115 = and i8 %i8.114, %i8.8
  %i8.116 = xor i8 %i8.114, -1
  %i8.117 = and i8 %i8.112, %i8.114
  %i8.118 = and i8 %i8.115, %i8.116
  %i8.119 = add i8 %i8.117, %i8.118
  %i8.120 = select i1 %i1.113, i8 %i8.119, i8 %i8.112
  %t.121 = getelementptr inbounds i8, ptr %out, i32 88
  store i64 %i64.45, ptr %t.121, align 8
  %t.122 = getelementptr inbounds i8, ptr %out, i32 96
  store i32 %i32.52, ptr %t.122, align 4
  %i8.123 = sext i1 %i1.78 to i8
  %t.124 = getelementptr inbounds i8, ptr %out, i32 100
  store i8 %i8.123, ptr %t.124, align 1
  %t.125 = getelementptr inbounds i8, ptr %out, i32 102
  store i16 %i16.82, ptr %t.125, align 2
  %t.126 = getelementptr inbounds i8, ptr %out, i32 104
  store i64 %i64.107, ptr %t.126, align 8
  %t.127 = getelementptr inbounds i8, ptr %out, i32 112
  store i16 %i16.109, ptr %t.127, align 2
  %t.128 = getelementptr inbounds i8, ptr %out, i32 114
  store i8 %i8.120, ptr %t.128, align 1
  ret void
}
