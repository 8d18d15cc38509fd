; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030
; pass: amdgpu-isel
; kind: crash
; wrong: atomic-expand turns a 16-bit atomic OR of 0 into an addition of 0 and does not widen that to a word, so instruction selection fails: "Cannot select".
; source: none found (pull request 87533 added the rewrite)
; confirmed: reading

define i16 @read_by_or(ptr addrspace(1) %p) {
  %old = atomicrmw or ptr addrspace(1) %p, i16 0 seq_cst
  ret i16 %old
}
