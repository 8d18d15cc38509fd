; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: amdgpu-isel
; kind: crash
; wrong: A funnel shift of more than 64 bits whose width is no power of two needs a 128-bit remainder, for which there is no library routine.
; source: https://github.com/llvm/llvm-project/issues/197949 (with i65)

define i96 @funnel(i96 %high, i96 %low, i96 %amount) {
  %result = call i96 @llvm.fshr.i96(i96 %high, i96 %low, i96 %amount)
  ret i96 %result
}
