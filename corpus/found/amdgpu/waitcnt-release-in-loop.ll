; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: si-insert-waitcnts
; kind: miscompile
; wrong: The soft wait before a release is deleted on the first visit of a loop, before the stores that come over the back edge are known. So the flag can be seen before the element that the previous turn stored.
; source: https://github.com/llvm/llvm-project/pull/220356 (adds tests of the same fault, shown with a fence)
; confirmed: reading

define amdgpu_kernel void @publish(ptr addrspace(1) %data, ptr addrspace(1) %flag, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store atomic i32 %i, ptr addrspace(1) %flag syncscope("agent") release, align 4
  %element = getelementptr inbounds i32, ptr addrspace(1) %data, i32 %i
  store i32 %i, ptr addrspace(1) %element
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
