; llc: 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: si-load-store-opt
; kind: miscompile
; wrong: V_ADD_CO and V_ADDC are taken for one 64-bit add although the V_ADDC reads another carry. Where %a + %b carries and the sums of %low do not, the stores go 2^32 bytes too low.

define void @carry_of_another_sum(i32 %low, i32 %high, i32 %a, i32 %b, i32 %value) {
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
  %carry = extractvalue { i32, i1 } %sum, 1
  %carry.32 = zext i1 %carry to i32
  %high.1 = add i32 %high, %carry.32
  %sum.1 = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %low, i32 4096)
  %low.1 = extractvalue { i32, i1 } %sum.1, 0
  %carry.1 = extractvalue { i32, i1 } %sum.1, 1
  %sum.2 = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %low, i32 6144)
  %low.2 = extractvalue { i32, i1 } %sum.2, 0
  %carry.2 = extractvalue { i32, i1 } %sum.2, 1
  %upper = insertelement <2 x i32> poison, i32 %high.1, i32 1
  %pair.1 = insertelement <2 x i32> %upper, i32 %low.1, i32 0
  %pair.2 = insertelement <2 x i32> %upper, i32 %low.2, i32 0
  %address.1 = bitcast <2 x i32> %pair.1 to i64
  %address.2 = bitcast <2 x i32> %pair.2 to i64
  %pointer.1 = inttoptr i64 %address.1 to ptr addrspace(1)
  %pointer.2 = inttoptr i64 %address.2 to ptr addrspace(1)
  %stored.1 = select i1 %carry.1, i32 0, i32 %value
  %stored.2 = select i1 %carry.2, i32 0, i32 %value
  store i32 %stored.1, ptr addrspace(1) %pointer.1, align 1
  store i32 %stored.2, ptr addrspace(1) %pointer.2, align 1
  ret void
}
