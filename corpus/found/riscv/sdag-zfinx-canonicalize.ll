; llc: 20 21 22
; args: -mtriple=riscv64 -mattr=+zfinx
; pass: postrapseudos
; kind: crash
; wrong: With floats in integer registers, a canonicalize is selected as the FMIN_S of the F extension, and the copies to its registers cannot be expanded.
; source: https://github.com/llvm/llvm-project/pull/175984

define float @canonical(float %x) {
  %result = call float @llvm.canonicalize.f32(float %x)
  ret float %result
}
