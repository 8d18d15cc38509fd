; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=gfx900
; pass: si-wqm
; kind: miscompile
; wrong: SI_KILL_F32_COND_IMM does not declare that it writes SCC, so it is lowered to instructions that do while SCC holds the condition of a later branch.
; source: https://github.com/llvm/llvm-project/pull/193143
; confirmed: reading

define amdgpu_ps float @kill_then_branch(float %x, i32 inreg %mode, ptr addrspace(1) %p) {
entry:
  %is_plain = icmp eq i32 %mode, 0
  %is_kept = fcmp olt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %is_kept)
  br i1 %is_plain, label %done, label %mark

mark:
  store volatile i32 1, ptr addrspace(1) %p
  br label %done

done:
  ret float %x
}
