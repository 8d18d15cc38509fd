; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16 -O0
; pass: amdgpu-isel
; kind: miscompile
; wrong: The halves of a 64-bit bswap pass through 16-bit registers, which loses their high bits.
; source: none found (pull requests 219733 and 220275 work on like copies)
; confirmed: reading

define i64 @swap(i64 %x) {
  %result = call i64 @llvm.bswap.i64(i64 %x)
  ret i64 %result
}
