; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: amdgpu-prelegalizer-combiner
; kind: miscompile
; wrong: Two saturating shifts are merged across an AND, so the merged shift saturates on high bits that the AND would have cleared before the second. 0x01000000 gives 0x1fffe0 instead of 0.
; source: none found
; confirmed: reading

define i32 @shift_twice(i32 %x) {
  %first = call i32 @llvm.ushl.sat.i32(i32 %x, i32 3)
  %masked = and i32 %first, 65535
  %result = call i32 @llvm.ushl.sat.i32(i32 %masked, i32 5)
  ret i32 %result
}
