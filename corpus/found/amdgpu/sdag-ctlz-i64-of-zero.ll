; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti
; pass: amdgpu-isel
; kind: miscompile
; wrong: A uniform 64-bit ctlz that moves to the VALU adds 32 to -1 without saturation, so zero gives 31 instead of 64.
; source: https://github.com/llvm/llvm-project/pull/216707
; confirmed: reading

define amdgpu_kernel void @leading_zeros(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %byte = load i8, ptr addrspace(1) %in
  %bit = and i8 %byte, 1
  %wide = zext i8 %bit to i64
  %x = mul i64 %wide, 4294967297
  %result = call i64 @llvm.ctlz.i64(i64 %x, i1 false)
  store i64 %result, ptr addrspace(1) %out
  ret void
}
