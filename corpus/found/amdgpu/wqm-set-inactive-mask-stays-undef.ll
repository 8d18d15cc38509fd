; llc: 20 21 22 23
; args: -mtriple=amdgcn-amd-amdpal -mcpu=gfx900
; pass: si-wqm
; kind: miscompile
; wrong: V_SET_INACTIVE is given the saved exec mask, but its operand stays undef. When the mask is spilled it is not reloaded, so the second V_CNDMASK chooses lanes by what the assembly left in s[0:1].
; source: none found
; confirmed: reading

define amdgpu_cs float @sum_in_all_lanes(i32 %x, i32 %y) "amdgpu-num-sgpr"="24" {
  %first = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %outputs = call { i32, <16 x i32> } asm sideeffect "v_mov_b32 $0, $2", "=v,={s[0:15]},v,~{vcc}"(i32 %first)
  %copy = extractvalue { i32, <16 x i32> } %outputs, 0
  %second = call i32 @llvm.amdgcn.set.inactive.i32(i32 %y, i32 1)
  %sum = add i32 %copy, %second
  %whole = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  %result = bitcast i32 %whole to float
  ret float %result
}
