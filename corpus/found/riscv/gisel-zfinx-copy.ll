; llc: 20 21 22 23
; args: -mtriple=riscv64 -mattr=+zfinx -global-isel
; pass: postrapseudos
; kind: crash
; wrong: A float in an integer register is copied between registers of different sizes, which cannot be expanded.
; source: none found

define float @choose(i1 %condition, float %x, float %y) {
  %result = select i1 %condition, float %x, float %y
  ret float %result
}
