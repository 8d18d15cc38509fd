; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: ir-passes
; kind: crash
; wrong: A vector of i24 that is used in another block is packed into i32 elements by amdgpu-late-codegenprepare, with a bitcast to a type of another size: "Invalid bitcast".
; source: https://github.com/llvm/llvm-project/pull/201520 (issue 196582)

define i1 @use_later(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i32 %i32.2, i64 %i64.3) nounwind {
entry:
  %t.8 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 12
  %v4i8.9 = load <4 x i8>, ptr addrspace(1) %t.8, align 4
  br i1 true, label %then.17, label %join.19
then.17:
  br label %join.19
join.19:
  %t.24 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 0
  %v2i24.25 = load <2 x i24>, ptr addrspace(1) %t.24, align 8
  %v2i17.26 = trunc <2 x i24> %v2i24.25 to <2 x i17>
  %v2i1.28 = trunc <2 x i17> %v2i17.26 to <2 x i1>
  br i1 true, label %then.48, label %join.50
then.48:
  br label %join.50
join.50:
  %i8.62 = extractelement <4 x i8> %v4i8.9, i32 1
  %i1.64 = icmp uge i8 %i8.62, 1
  br i1 %i1.64, label %then.65, label %else.66
then.65:
  br i1 true, label %then.72, label %else.73
then.72:
  br label %join.74
else.73:
  br label %join.74
join.74:
  br label %join.67
else.66:
  br label %join.67
join.67:
  %v2i8.129 = sext <2 x i1> %v2i1.28 to <2 x i8>
  %t.130 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 136
  store <2 x i8> %v2i8.129, ptr addrspace(1) %t.130, align 2
  ret i1 true
}
