; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; pass: si-i1-copies
; kind: verifier
; wrong: A lane mask PHI replaces a register whose other uses need a narrower class.
; source: none found
; same-as: i1-phi-replaces-constrained-reg

define i1 @boolean_phi(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i16 signext %i16.2, i32 inreg %i32.3, i16 %i16.4, i32 %i32.5, i32 inreg %i32.6) nounwind {
entry:
  %i8.7 = trunc i32 %i32.6 to i8
  %i1.9 = icmp ne i8 %i8.7, 1
  br i1 %i1.9, label %then.10, label %join.12
then.10:
  br label %loop.14
loop.14:
  %i16.20 = phi i16 [ %i16.4, %then.10 ], [ %carried.18, %latch.15 ]
  %i1.26 = icmp sle i16 %i16.2, %i16.20
  %i32.28 = select i1 %i1.26, i32 %i32.1, i32 1
  %i8.29 = trunc i32 %i32.28 to i8
  %i16.31 = select i1 %i1.26, i16 %i16.20, i16 1
  br label %latch.15
latch.15:
  %carried.18 = add i16 %i16.20, %i16.31
  %t.34 = icmp ult i32 1, %i32.1
  br i1 %t.34, label %loop.14, label %exit.16
exit.16:
  %t.39 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 64
  store i8 %i8.29, ptr addrspace(1) %t.39, align 1
  br label %join.12
join.12:
  br i1 %i1.9, label %then.45, label %join.47
then.45:
  %t.49 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 70
  store i16 1, ptr addrspace(1) %t.49, align 2
  br label %join.47
join.47:
  %i1.53 = icmp sgt i16 1, %i16.2
  br i1 %i1.53, label %then.54, label %else.55
then.54:
  %t.75 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 72
  store i32 1, ptr addrspace(1) %t.75, align 4
  br label %join.56
else.55:
  br label %loop.78
loop.78:
  %i32.83 = phi i32 [ 0, %else.55 ], [ %next.81, %latch.79 ]
  br label %latch.79
latch.79:
  %next.81 = add i32 %i32.83, 1
  %t.86 = icmp ult i32 %i32.83, %i32.1
  br i1 %t.86, label %loop.78, label %exit.80
exit.80:
  %t.91 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 88
  store i8 1, ptr addrspace(1) %t.91, align 1
  br label %join.56
join.56:
  ret i1 true
}
