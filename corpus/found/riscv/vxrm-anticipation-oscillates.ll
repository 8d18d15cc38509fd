; llc: 20 21 22 23
; args: -mtriple=riscv64 -mattr=+v,+vxrm-pipeline-flush
; pass: riscv-insert-write-vxrm
; kind: hang
; wrong: With two rounding modes in a nest of loops, the anticipated mode never settles, and the pass does not end.

define void @two_rounding_modes(ptr %data, <vscale x 8 x i8> %a, i64 %rounds, i64 %turns, i1 %single) {
entry:
  br label %outer

outer:
  %round = phi i64 [ 0, %entry ], [ %next.round, %latch ]
  br i1 %single, label %once, label %inner

inner:
  %turn = phi i64 [ 0, %outer ], [ %next.turn, %body ]
  %leave = icmp eq i64 %turn, %turns
  br i1 %leave, label %after, label %body

body:
  %x = load <vscale x 8 x i8>, ptr %data
  %odd = call <vscale x 8 x i8> @llvm.riscv.vaaddu(<vscale x 8 x i8> poison, <vscale x 8 x i8> %x, <vscale x 8 x i8> %a, i64 3, i64 4)
  call void @llvm.riscv.vse(<vscale x 8 x i8> %odd, ptr %data, i64 4)
  %next.turn = add i64 %turn, 1
  br label %inner

after:
  store i8 0, ptr %data
  br label %latch

once:
  %y = load <vscale x 8 x i8>, ptr %data
  %even = call <vscale x 8 x i8> @llvm.riscv.vaaddu(<vscale x 8 x i8> poison, <vscale x 8 x i8> %y, <vscale x 8 x i8> %a, i64 1, i64 4)
  call void @llvm.riscv.vse(<vscale x 8 x i8> %even, ptr %data, i64 4)
  br label %latch

latch:
  %next.round = add i64 %round, 1
  %again = icmp ult i64 %next.round, %rounds
  br i1 %again, label %outer, label %exit

exit:
  ret void
}
