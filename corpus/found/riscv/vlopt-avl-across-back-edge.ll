; llc: 21 22 23
; args: -mtriple=riscv64 -mattr=+v
; pass: riscv-vl-optimizer
; kind: miscompile
; wrong: A value stored in the next turn of a loop is cut to this turn's AVL, so when the AVL grows the last stored element is agnostic.

define void @store_in_the_next_turn(ptr %out, <vscale x 8 x i8> %a) {
entry:
  br label %loop

loop:
  %value = phi <vscale x 8 x i8> [ %a, %entry ], [ %next, %loop ]
  %turn = phi i64 [ 0, %entry ], [ %length, %loop ]
  %length = add i64 %turn, 1
  call void @llvm.riscv.vse(<vscale x 8 x i8> %value, ptr %out, i64 %length)
  %byte = trunc i64 %length to i8
  %next = call <vscale x 8 x i8> @llvm.riscv.vadd(<vscale x 8 x i8> poison, <vscale x 8 x i8> %a, i8 %byte, i64 -1)
  %done = icmp eq i64 %length, 3
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
