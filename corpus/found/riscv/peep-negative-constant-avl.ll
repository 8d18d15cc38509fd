; llc: 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vector-peephole
; kind: miscompile
; wrong: A constant AVL with its top bit set is compared as signed and taken for the shorter one, so an add of 1 element is lengthened and overwrites its undisturbed tail. In LLVM 23, riscv-vl-optimizer does this to the IR file.

define void @store_with_a_huge_avl(ptr %out, <vscale x 2 x i32> %a) {
  %sum = call <vscale x 2 x i32> @llvm.riscv.vadd(<vscale x 2 x i32> %a, <vscale x 2 x i32> %a, i32 1, i64 1)
  call void @llvm.riscv.vse(<vscale x 2 x i32> %sum, ptr %out, i64 -2)
  ret void
}
