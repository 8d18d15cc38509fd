; llc: 19 20 21 22 23
; args: -mtriple=amdgcn -mcpu=tahiti
; pass: amdgpu-isel
; kind: miscompile
; wrong: A select of -1 or the leading zeros of an i8 becomes a 32-bit V_FFBH_U32, which counts 24 zeros too many.
; source: none found
; confirmed: reading

define i8 @leading_zeros(i8 %x) {
  %count = call i8 @llvm.ctlz.i8(i8 %x, i1 false)
  %is_zero = icmp eq i8 %x, 0
  %result = select i1 %is_zero, i8 -1, i8 %count
  ret i8 %result
}
