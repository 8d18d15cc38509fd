; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel
; pass: si-lower-control-flow
; kind: crash
; wrong: Segfault when the S_AND right after SI_END_CF is combined into a second one and erased, while the pass holds it as the next to visit.
; source: https://github.com/llvm/llvm-project/pull/217844 (its patch also steps past the erased instruction)

define void @same_bit_twice(ptr addrspace(1) %out, <2 x i32> inreg %x, i1 inreg %other, i1 %first) {
entry:
  br i1 %first, label %then, label %join

then:
  store i32 0, ptr addrspace(1) %out
  br label %join

join:
  %a = trunc <2 x i32> %x to <2 x i1>
  %b = insertelement <2 x i1> %a, i1 %other, i32 1
  %both = select <2 x i1> %b, <2 x i1> %a, <2 x i1> %b
  %result = select <2 x i1> %both, <2 x i32> splat (i32 7), <2 x i32> %x
  store <2 x i32> %result, ptr addrspace(1) %out
  ret void
}
