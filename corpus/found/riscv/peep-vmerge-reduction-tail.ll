; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vector-peephole
; kind: miscompile
; wrong: Folding an all-ones vmerge without a passthru makes the reduction before it tail agnostic, but that tail starts at element 1, so elements 1 to 3 are lost.
define void @peep_vmerge_reduction_tail(<vscale x 2 x i32> %nxv2i32.2, <vscale x 2 x i32> %nxv2i32.3, ptr %ptr.6) nounwind {
  %nxv2i1.1 = call <vscale x 2 x i1> @llvm.riscv.vmset(i64 4)
  %nxv2i32.4 = call <vscale x 2 x i32> @llvm.riscv.vredsum(<vscale x 2 x i32> %nxv2i32.3, <vscale x 2 x i32> %nxv2i32.2, <vscale x 2 x i32> %nxv2i32.3, i64 4)
  %nxv2i32.5 = call <vscale x 2 x i32> @llvm.riscv.vmerge(<vscale x 2 x i32> poison, <vscale x 2 x i32> %nxv2i32.3, <vscale x 2 x i32> %nxv2i32.4, <vscale x 2 x i1> %nxv2i1.1, i64 4)
  call void @llvm.riscv.vse(<vscale x 2 x i32> %nxv2i32.5, ptr %ptr.6, i64 4)
  ret void
}
