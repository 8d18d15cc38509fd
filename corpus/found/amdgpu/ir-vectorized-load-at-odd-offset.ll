; llc: 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; pass: ir-passes
; kind: miscompile
; wrong: load-store-vectorizer merges overlapping loads whose distance is no multiple of the element size, so the word at offset 8 is replaced by the word at offset 5.
; source: none found (pull request 163019 allowed overlapping loads)
; confirmed: reading

define void @overlapping_loads(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %at5 = getelementptr inbounds i8, ptr addrspace(1) %in, i64 5
  %at8 = getelementptr inbounds i8, ptr addrspace(1) %in, i64 8
  %whole = load <4 x i32>, ptr addrspace(1) %in, align 16
  %unaligned = load i32, ptr addrspace(1) %at5, align 1
  %third = load i32, ptr addrspace(1) %at8, align 8
  %first = extractelement <4 x i32> %whole, i32 0
  %sum = add i32 %first, %unaligned
  %result = xor i32 %sum, %third
  store i32 %result, ptr addrspace(1) %out
  ret void
}
