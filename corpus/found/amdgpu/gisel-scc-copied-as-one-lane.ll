; llc: 20 21 22
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel
; pass: instruction-select
; kind: miscompile
; wrong: A copy of SCC to a lane mask is left as a COPY, which becomes S_CSELECT_B64 1, 0, so a true condition holds in lane 0 only.
; source: none found
; confirmed: reading

define i32 @choose(i32 %a, i32 %b) {
  %always = call i1 asm "s_cmp_eq_u32 0, 0", "={scc}"()
  %result = select i1 %always, i32 %a, i32 %b
  ret i32 %result
}
