; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: si-fix-sgpr-copies
; kind: verifier
; wrong: S_XNOR_B64 of two values in VGPRs is split into S_NOT_B64 and S_XOR_B64, and only the second moves to the VALU: "Illegal virtual register for instruction".
; source: none found

define amdgpu_kernel void @xnor(ptr addrspace(1) %p, double %a, double %b) {
  %s = fadd double %a, %b
  %t = fmul double %a, %b
  %x = bitcast double %s to i64
  %y = bitcast double %t to i64
  %differ = xor i64 %x, %y
  %result = xor i64 %differ, -1
  store i64 %result, ptr addrspace(1) %p
  ret void
}
