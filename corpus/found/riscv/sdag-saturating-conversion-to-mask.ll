; llc: 20 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-isel
; kind: hang
; wrong: A saturating conversion is narrowed by halves until it has the type of its result, which never happens for a vector of i1. LLVM 21 stops with "Invalid size request on a scalable vector" instead.
; source: none found

define <2 x i1> @saturate_to_bits(<2 x float> %x) {
  %result = call <2 x i1> @llvm.fptosi.sat.v2i1.v2f32(<2 x float> %x)
  ret <2 x i1> %result
}
