; llc: 19 20 21 22 23
; args: -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0
; pass: si-i1-copies
; kind: verifier
; wrong: A vreg_1 PHI with one value replaces its sreg_64_xexec source by an sreg_64 register everywhere, also as the condition of V_CNDMASK: "Illegal virtual register for instruction".

define i32 @phi_of_one_value(i32 %x, i32 %y) {
entry:
  %less = icmp ult i32 %x, %y
  %chosen = select i1 %less, i32 %x, i32 7
  br label %next

next:
  %same = phi i1 [ %less, %entry ]
  %result = select i1 %same, i32 %y, i32 %chosen
  ret i32 %result
}
