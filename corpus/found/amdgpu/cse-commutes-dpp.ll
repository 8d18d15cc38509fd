; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; pass: machine-cse
; kind: miscompile
; wrong: The sources of a DPP addition are swapped to match an earlier one, although only the first source comes from another lane. The neighbour's %b plus %a is replaced by the neighbour's %a plus %b.
; source: https://github.com/llvm/llvm-project/pull/218393
; confirmed: reading

define void @neighbour_sums(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %unused = freeze i32 poison
  %next_a = call i32 @llvm.amdgcn.update.dpp.i32(i32 %unused, i32 %a, i32 177, i32 15, i32 15, i1 true)
  %next_b = call i32 @llvm.amdgcn.update.dpp.i32(i32 %unused, i32 %b, i32 177, i32 15, i32 15, i1 true)
  %first = add i32 %next_a, %b
  %second = add i32 %next_b, %a
  store volatile i32 %first, ptr addrspace(1) %out
  store volatile i32 %second, ptr addrspace(1) %out
  ret void
}
