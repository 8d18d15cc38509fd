; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-opt-vgpr-liverange
; kind: verifier
; wrong: An undef operand in the then region counts as a read, so its register is kept alive on the way there: "LiveVariables: Block should not be in AliveBlocks".
define void @unused_half_of_a_pair(i32 %a, i32 %b, i32 %lane, i32 inreg %uniform, ptr addrspace(1) %out) {
entry:
  %small = icmp ult i32 %lane, 7
  br i1 %small, label %whole, label %choose
choose:
  %zero = icmp eq i32 %uniform, 0
  br i1 %zero, label %build, label %join
build:
  %low = insertelement <2 x i32> poison, i32 %a, i32 0
  %both = insertelement <2 x i32> %low, i32 %b, i32 1
  %pair = bitcast <2 x i32> %both to i64
  store volatile i32 1, ptr addrspace(1) %out
  br label %join
join:
  %chosen = phi i64 [ %pair, %build ], [ 0, %choose ]
  %half = trunc i64 %chosen to i32
  store volatile i32 %half, ptr addrspace(1) %out
  br label %exit
whole:
  store volatile i32 %b, ptr addrspace(1) %out
  br label %exit
exit:
  ret void
}
