; llc: 20 21 22
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vector-peephole
; kind: miscompile
; wrong: A vmerge is dropped in favour of a masked load that stays mask agnostic, so the elements that the mask leaves out are lost.
; source: https://github.com/llvm/llvm-project/pull/197937
; confirmed: reading
; same-as: peep-samemask-mask-agnostic

define <vscale x 2 x i32> @merge_load(<vscale x 2 x i32> %tail, <vscale x 2 x i32> %otherwise, ptr %p, <vscale x 2 x i1> %mask) {
  %loaded = call <vscale x 2 x i32> @llvm.riscv.vle.mask(<vscale x 2 x i32> %otherwise, ptr %p, <vscale x 2 x i1> %mask, i64 4, i64 3)
  %result = call <vscale x 2 x i32> @llvm.riscv.vmerge(<vscale x 2 x i32> %tail, <vscale x 2 x i32> %otherwise, <vscale x 2 x i32> %loaded, <vscale x 2 x i1> %mask, i64 3)
  ret <vscale x 2 x i32> %result
}
