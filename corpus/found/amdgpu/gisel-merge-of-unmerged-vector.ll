; llc: 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: amdgpu-postlegalizer-combiner
; kind: verifier
; wrong: A merge of the unmerged elements of a vector becomes a copy from the vector to a scalar.
; source: none found

define amdgpu_kernel void @vector_as_scalar(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i64 %i64.3, i32 %i32.4) nounwind {
entry:
  %out = getelementptr inbounds [2048 x i8], ptr addrspace(1) %base, i32 1
  %t.8 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 4
  %i8.9 = load i8, ptr addrspace(1) %t.8, align 1
  %i1.10 = trunc i8 %i8.9 to i1
  br i1 %i1.10, label %then.11, label %else.12
then.11:
  br label %join.13
else.12:
  br label %join.13
join.13:
  %t.31 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 32
  %v8i8.32 = load <8 x i8>, ptr addrspace(1) %t.31, align 8
  %i64.33 = bitcast <8 x i8> %v8i8.32 to i64
  br label %loop.45
loop.45:
  br label %latch.46
latch.46:
  %t.59 = icmp ult i32 1, 1
  br i1 %t.59, label %loop.45, label %exit.47
exit.47:
  br i1 %i1.10, label %then.61, label %else.62
then.61:
  br label %join.63
else.62:
  %t.80 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 80
  store i64 %i64.33, ptr addrspace(1) %t.80, align 8
  br label %join.63
join.63:
  ret void
}
