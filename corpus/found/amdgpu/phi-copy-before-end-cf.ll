; llc: 19 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel -O0
; pass: phi-node-elimination
; kind: miscompile
; wrong: The copy that replaces a boolean PHI stands before SI_END_CF at the exit of a divergent loop, so the copies for the VGPR PHIs are put before it too, where no lane is active.
; source: none found
; confirmed: reading

declare i32 @callee(i32, i64, i32, i32, i64, i32, i32, i32, i32, i64)
declare i32 @small(i32)
declare void @borrows(ptr)
declare i64 @f64(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 zeroext %i32.1, float %f32.2, i64 %i64.3, i32 zeroext %i32.4) nounwind
define i1 @value_after_loop(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i64 inreg %i64.2) nounwind {
entry:
  %i32.3 = trunc i64 %i64.1 to i32
  %i32.4 = and i32 %i32.3, 7
  br label %loop.5
loop.5:
  %i32.10 = phi i32 [ 0, %entry ], [ %next.8, %latch.6 ]
  %i32.11 = phi i32 [ 2147418112, %entry ], [ %carried.9, %latch.6 ]
  %i1.12 = trunc i32 %i32.10 to i1
  %i1.13 = select i1 %i1.12, i1 true, i1 %i1.12
  %i16.14 = trunc i32 %i32.11 to i16
  %i1.15 = icmp eq i16 %i16.14, 255
  %i1.16 = select i1 %i1.13, i1 %i1.15, i1 false
  %i16.17 = select i1 %i1.16, i16 0, i16 %i16.14
  br label %latch.6
latch.6:
  %carried.9 = add i32 %i32.11, %i32.11
  %next.8 = add i32 %i32.10, 1
  %t.18 = icmp ult i32 %i32.10, %i32.4
  br i1 %t.18, label %loop.5, label %exit.7
exit.7:
  %i32.19 = phi i32 [ %carried.9, %latch.6 ]
  %i64.20 = lshr i64 %i64.2, 32
  %i64.21 = select i1 %i1.15, i64 %i64.20, i64 %i64.2
  %i64.22 = call i64 @llvm.ctlz(i64 %i64.2, i1 false)
  %i64.23 = xor i64 %i64.21, -1
  %i64.24 = and i64 %i64.21, %i64.21
  %i64.25 = and i64 %i64.22, %i64.23
  %i64.26 = or i64 %i64.24, %i64.25
  %i16.27 = add i16 %i16.17, %i16.14
  %i16.28 = call i16 @llvm.umin(i16 %i16.27, i16 8)
  %i1.29 = icmp ugt i16 %i16.28, %i16.27
  %i16.30 = sext i1 %i1.29 to i16
  %i16.31 = add i16 %i16.14, 83
  %t.32 = call { i16, i1 } @llvm.usub.with.overflow(i16 %i16.31, i16 %i16.30)
  %i16.33 = extractvalue { i16, i1 } %t.32, 0
  %i1.34 = extractvalue { i16, i1 } %t.32, 1
  %t.35 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 4
  %i8.36 = load i8, ptr addrspace(1) %t.35, align 1
  %i8.37 = and i8 %i8.36, 15
  %i32.38 = srem i32 %i32.19, 31
  %i1.39 = icmp ult i16 %i16.33, %i16.31
  %t.40 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 64
  store i64 %i64.26, ptr addrspace(1) %t.40, align 8
  %i8.41 = sext i1 %i1.34 to i8
  %t.42 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 72
  store i8 %i8.41, ptr addrspace(1) %t.42, align 1
  %t.43 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 73
  store i8 %i8.37, ptr addrspace(1) %t.43, align 1
  %t.44 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 76
  store i32 %i32.38, ptr addrspace(1) %t.44, align 4
  %i8.45 = sext i1 %i1.39 to i8
  %t.46 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 80
  store i8 %i8.45, ptr addrspace(1) %t.46, align 1
  ret i1 %i1.39
}
declare amdgpu_kernel void @f66(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i64 %i64.3, i32 %i32.4) nounwind "amdgpu-num-vgpr"="40"
declare amdgpu_kernel void @f67(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2) nounwind
declare void @f68(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i16 %i16.1, i64 %i64.2, i16 zeroext %i16.3) nounwind "amdgpu-ieee"="false"
declare i1 @f69(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 signext %i32.1, i32 %i32.2, i32 %i32.3) nounwind
declare amdgpu_kernel void @f70(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i32 %i32.3, i64 %i64.4) nounwind
declare amdgpu_kernel void @f71(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i16 %i16.1, i32 %i32.2, i64 %i64.3, i32 %i32.4) nounwind
declare void @f72(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i64 %i64.3, i32 %i32.4) nounwind "amdgpu-ieee"="false"
declare i32 @f73(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i64 %i64.2, i64 inreg %i64.3, i32 signext %i32.4) nounwind "amdgpu-waves-per-eu"="8,8"
declare amdgpu_kernel void @f74(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2) nounwind
declare void @f75(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 inreg %i32.2, i16 zeroext %i16.3, i64 inreg %i64.4, i32 %i32.5, i64 %i64.6) nounwind
declare i16 @f76(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i64 %i64.2, i32 %i32.3, i32 inreg %i32.4, i32 %i32.5) nounwind
declare i64 @f77(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 inreg %i64.1, i32 %i32.2, i32 inreg %i32.3, i32 inreg %i32.4, i64 %i64.5) nounwind optsize
declare i32 @f78(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i32 %i32.2) nounwind "amdgpu-num-vgpr"="40"
declare amdgpu_kernel void @f79(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i32 %i32.3, i32 %i32.4, i64 %i64.5, i32 %i32.6) nounwind
declare i64 @f80(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 zeroext %i32.1, i64 inreg %i64.2, i32 %i32.3, i32 %i32.4, i32 %i32.5, i32 %i32.6) nounwind
declare amdgpu_kernel void @f81(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i16 %i16.2, i64 %i64.3, i32 %i32.4, i32 %i32.5) nounwind
declare i1 @f82(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i16 signext %i16.1, i32 zeroext %i32.2) nounwind
declare i1 @f83(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i32 %i32.3, i32 inreg %i32.4, i32 inreg %i32.5, i64 inreg %i64.6) nounwind
declare amdgpu_kernel void @f84(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i64 %i64.3, i32 %i32.4) nounwind
declare amdgpu_kernel void @f85(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2, i64 %i64.3, i64 %i64.4, i64 %i64.5) nounwind "amdgpu-num-vgpr"="40"
declare void @f86(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 inreg %i32.2) nounwind
declare i1 @f87(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i32 signext %i32.3, i32 %i32.4) nounwind
declare amdgpu_kernel void @f88(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2, i32 %i32.3, i64 %i64.4) nounwind
declare i32 @f89(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i32 %i32.2, i32 %i32.3, i32 inreg %i32.4, i16 %i16.5) nounwind
declare i64 @f90(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 signext %i32.1, i32 %i32.2, i32 inreg %i32.3, i64 %i64.4) nounwind "frame-pointer"="all" optsize
declare amdgpu_kernel void @f91(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2, i64 %i64.3, i32 %i32.4, i32 %i32.5, i64 %i64.6) nounwind
declare i32 @f92(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i64 %i64.3) nounwind "frame-pointer"="all"
declare i64 @f93(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 inreg %i32.2, i64 %i64.3, i64 inreg %i64.4, i32 signext %i32.5, i32 %i32.6) nounwind "amdgpu-num-vgpr"="40"
declare amdgpu_kernel void @f94(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2) nounwind
declare amdgpu_kernel void @f95(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i32 %i32.3, i32 %i32.4, i32 %i32.5, i32 %i32.6) nounwind
declare amdgpu_kernel void @f96(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i32 %i32.3, i64 %i64.4) nounwind
declare i32 @f97(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 inreg %i64.1, i32 zeroext %i32.2, i32 inreg %i32.3, i32 zeroext %i32.4, i32 zeroext %i32.5, i32 %i32.6) nounwind "amdgpu-num-vgpr"="40"
declare i64 @f98(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i32 %i32.3, i32 inreg %i32.4) nounwind
declare amdgpu_kernel void @f99(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i32 %i32.3, i32 %i32.4, i32 %i32.5) nounwind
declare i1 @f100(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i32 %i32.2, i32 %i32.3, i64 %i64.4, i32 signext %i32.5) nounwind
declare void @f101(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i32 signext %i32.2) nounwind "amdgpu-ieee"="false"
declare i32 @f102(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i64 inreg %i64.2, i32 %i32.3, i32 inreg %i32.4, i32 inreg %i32.5) nounwind "amdgpu-ieee"="false"
declare void @f103(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2, i64 %i64.3, i64 %i64.4, i64 %i64.5, i64 inreg %i64.6) nounwind
declare i64 @f104(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i64 inreg %i64.3, i64 inreg %i64.4, i64 inreg %i64.5, i64 %i64.6) nounwind
declare void @f105(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i32 inreg %i32.2, i32 inreg %i32.3, i32 inreg %i32.4) nounwind
declare amdgpu_kernel void @f106(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i64 %i64.3, i64 %i64.4, i32 %i32.5, i16 %i16.6) nounwind optsize
declare amdgpu_kernel void @f107(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, float %f32.2) nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign" "amdgpu-ieee"="false"
declare amdgpu_kernel void @f108(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i16 %i16.2, i64 %i64.3, i32 %i32.4, i64 %i64.5) nounwind
declare i32 @f109(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 inreg %i64.1, i32 inreg %i32.2, i32 %i32.3, i32 inreg %i32.4, i64 inreg %i64.5) nounwind optsize
declare i1 @f110(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i64 %i64.2) nounwind
declare void @f111(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i64 %i64.2) nounwind
declare i64 @f112(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 inreg %i32.1, i8 zeroext %i8.2, i32 %i32.3, i32 %i32.4, i32 %i32.5, i32 inreg %i32.6) nounwind
declare amdgpu_kernel void @f113(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i8 %i8.1, i32 %i32.2, i64 %i64.3, i64 %i64.4) nounwind
declare void @f114(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i32 inreg %i32.3, i32 %i32.4, i16 zeroext %i16.5) nounwind
declare amdgpu_kernel void @f115(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2) nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign"
declare i32 @f116(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 zeroext %i32.1, i32 %i32.2, i32 zeroext %i32.3, i32 %i32.4, i32 inreg %i32.5) nounwind
declare amdgpu_kernel void @f117(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2, i64 %i64.3, i32 %i32.4, i64 %i64.5, i32 %i32.6) nounwind
declare i1 @f118(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i16 %i16.2, i32 inreg %i32.3, i32 %i32.4) nounwind
declare amdgpu_kernel void @f119(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i32 %i32.2) nounwind
declare amdgpu_kernel void @f120(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i64 %i64.1, i64 %i64.2) nounwind optsize
declare void @f121(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 signext %i32.1, i64 %i64.2, i32 inreg %i32.3, i64 inreg %i64.4) nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign"
declare amdgpu_kernel void @f122(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2, i32 %i32.3, i64 %i64.4) nounwind
declare i64 @f123(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 signext %i32.1, i32 zeroext %i32.2, i32 inreg %i32.3) nounwind
declare amdgpu_kernel void @f124(ptr addrspace(1) noalias %base, ptr addrspace(1) noalias %in, i32 %i32.1, i64 %i64.2, i64 %i64.3, i32 %i32.4) nounwind "frame-pointer"="all"
declare i1 @f125(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 %i32.2, i64 %i64.3, i16 zeroext %i16.4, i32 %i32.5, i64 %i64.6) nounwind
declare i32 @f126(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i32 %i32.1, i32 inreg %i32.2, i64 %i64.3) nounwind optsize
declare i16 @f127(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, i64 %i64.1, i32 signext %i32.2, i32 inreg %i32.3, i32 %i32.4, i64 inreg %i64.5, i32 %i32.6) nounwind
