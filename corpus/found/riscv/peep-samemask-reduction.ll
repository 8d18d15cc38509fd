; llc: 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vector-peephole
; kind: miscompile
; wrong: A vmerge over a masked reduction with the same mask is dropped, so where mask bit 0 is clear, element 0 is the sum instead of the false operand's.

define void @merge_of_a_masked_sum(ptr %out, <vscale x 2 x i32> %a, <vscale x 2 x i1> %m) {
  %sum = call <vscale x 2 x i32> @llvm.riscv.vredsum.mask(<vscale x 2 x i32> %a, <vscale x 2 x i32> %a, <vscale x 2 x i32> %a, <vscale x 2 x i1> %m, i64 4)
  %merged = call <vscale x 2 x i32> @llvm.riscv.vmerge(<vscale x 2 x i32> %a, <vscale x 2 x i32> %a, <vscale x 2 x i32> %sum, <vscale x 2 x i1> %m, i64 4)
  call void @llvm.riscv.vse(<vscale x 2 x i32> %merged, ptr %out, i64 4)
  ret void
}
