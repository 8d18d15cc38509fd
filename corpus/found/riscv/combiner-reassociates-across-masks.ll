; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: machine-combiner
; kind: miscompile
; wrong: Two masked adds are reassociated although their masks differ, so elements that only the second mask selects get a wrong sum.

define void @adds_under_two_masks(ptr %out, <vscale x 2 x i32> %a, <vscale x 2 x i32> %b, <vscale x 2 x i32> %rest, <vscale x 2 x i1> %m, <vscale x 2 x i1> %n) {
  %first = call <vscale x 2 x i32> @llvm.riscv.vadd.mask(<vscale x 2 x i32> %rest, <vscale x 2 x i32> %a, <vscale x 2 x i32> %b, <vscale x 2 x i1> %m, i64 4, i64 1)
  %second = call <vscale x 2 x i32> @llvm.riscv.vadd.mask(<vscale x 2 x i32> %rest, <vscale x 2 x i32> %first, <vscale x 2 x i32> %a, <vscale x 2 x i1> %m, i64 4, i64 1)
  %third = call <vscale x 2 x i32> @llvm.riscv.vadd.mask(<vscale x 2 x i32> %rest, <vscale x 2 x i32> %second, <vscale x 2 x i32> %b, <vscale x 2 x i1> %n, i64 4, i64 1)
  call void @llvm.riscv.vse(<vscale x 2 x i32> %third, ptr %out, i64 4)
  ret void
}
