; llc: 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vector-peephole
; kind: miscompile
; wrong: Removing a vmv.v.v with an undefined passthru makes the reduction before it tail agnostic, but that tail starts at element 1, so elements 1 to 3 are lost.

define void @move_of_a_sum(ptr %out, <vscale x 2 x i32> %a) {
  %sum = call <vscale x 2 x i32> @llvm.riscv.vredsum(<vscale x 2 x i32> %a, <vscale x 2 x i32> %a, <vscale x 2 x i32> %a, i64 4)
  %moved = call <vscale x 2 x i32> @llvm.riscv.vmv.v.v(<vscale x 2 x i32> poison, <vscale x 2 x i32> %sum, i64 4)
  call void @llvm.riscv.vse(<vscale x 2 x i32> %moved, ptr %out, i64 4)
  ret void
}
