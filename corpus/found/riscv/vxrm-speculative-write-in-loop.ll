; llc: 20 21 22 23
; args: -mtriple=riscv64
; pass: riscv-insert-write-vxrm
; kind: miscompile
; wrong: The rounding mode of a loop's exit is written early, inside the loop, while the loop's own mode still counts as available, so later turns round in the wrong mode.
; confirmed: QEMU, from C with -mtune=sifive-p670

; This is clang's output for the C below, without the features that `target-features` switches off.
;
;   clang-22 --target=riscv64-linux-gnu -march=rv64gcv -mtune=sifive-p670 -O2 -fno-unroll-loops \
;     -fno-discard-value-names -fno-ident -S -emit-llvm blend.c
;
;   typedef unsigned char byte;
;
;   void blend(byte *restrict out, const byte *a, const byte *b, const byte *skip, long rows) {
;     for (long row = 0; row < rows; row++) {
;       for (int i = 0; i < 16; i++)
;         out[16 * row + i] = (a[16 * row + i] + b[16 * row + i] + 1) >> 1;
;       long next = 0;
;       while (skip[next] > 127)
;         next++;
;       if (skip[next + row] == 0) {
;         for (int i = 0; i < 16; i++)
;           out[16 * row + 16 + i] = (a[i] + b[i]) >> 1;
;         return;
;       }
;     }
;   }

source_filename = "blend.c"
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
target triple = "riscv64-unknown-linux-gnu"

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable vscale_range(2,1024)
define dso_local void @blend(ptr noalias noundef writeonly captures(none) %out, ptr noundef readonly captures(none) %a, ptr noundef readonly captures(none) %b, ptr noundef readonly captures(none) %skip, i64 noundef %rows) local_unnamed_addr #0 {
entry:
  %cmp78 = icmp sgt i64 %rows, 0
  br i1 %cmp78, label %for.cond1.preheader, label %cleanup52

for.cond1.preheader:                              ; preds = %entry, %for.inc50
  %row.079 = phi i64 [ %inc51, %for.inc50 ], [ 0, %entry ]
  %mul = shl nsw i64 %row.079, 4
  %0 = getelementptr inbounds nuw i8, ptr %a, i64 %mul
  %vp.op.load = tail call <vscale x 8 x i8> @llvm.vp.load.nxv8i8.p0(ptr align 1 %0, <vscale x 8 x i1> splat (i1 true), i32 16), !tbaa !12
  %1 = zext <vscale x 8 x i8> %vp.op.load to <vscale x 8 x i16>
  %2 = getelementptr inbounds nuw i8, ptr %b, i64 %mul
  %vp.op.load91 = tail call <vscale x 8 x i8> @llvm.vp.load.nxv8i8.p0(ptr align 1 %2, <vscale x 8 x i1> splat (i1 true), i32 16), !tbaa !12
  %3 = zext <vscale x 8 x i8> %vp.op.load91 to <vscale x 8 x i16>
  %4 = add nuw nsw <vscale x 8 x i16> %1, splat (i16 1)
  %5 = add nuw nsw <vscale x 8 x i16> %4, %3
  %6 = lshr <vscale x 8 x i16> %5, splat (i16 1)
  %7 = trunc nuw <vscale x 8 x i16> %6 to <vscale x 8 x i8>
  %8 = getelementptr inbounds nuw i8, ptr %out, i64 %mul
  tail call void @llvm.vp.store.nxv8i8.p0(<vscale x 8 x i8> %7, ptr align 1 %8, <vscale x 8 x i1> splat (i1 true), i32 16), !tbaa !12
  br label %while.cond

while.cond:                                       ; preds = %for.cond1.preheader, %while.cond
  %next.0 = phi i64 [ %inc22, %while.cond ], [ 0, %for.cond1.preheader ]
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %skip, i64 %next.0
  %9 = load i8, ptr %arrayidx18, align 1, !tbaa !12
  %cmp20 = icmp slt i8 %9, 0
  %inc22 = add nuw nsw i64 %next.0, 1
  br i1 %cmp20, label %while.cond, label %while.end, !llvm.loop !13

while.end:                                        ; preds = %while.cond
  %arrayidx24 = getelementptr inbounds nuw i8, ptr %arrayidx18, i64 %row.079
  %10 = load i8, ptr %arrayidx24, align 1, !tbaa !12
  %cmp26.not = icmp eq i8 %10, 0
  br i1 %cmp26.not, label %for.cond29.preheader, label %for.inc50

for.cond29.preheader:                             ; preds = %while.end
  %11 = getelementptr inbounds nuw i8, ptr %out, i64 %mul
  %12 = getelementptr inbounds nuw i8, ptr %11, i64 16
  %vp.op.load94 = tail call <vscale x 8 x i8> @llvm.vp.load.nxv8i8.p0(ptr align 1 %a, <vscale x 8 x i1> splat (i1 true), i32 16), !tbaa !12
  %13 = zext <vscale x 8 x i8> %vp.op.load94 to <vscale x 8 x i16>
  %vp.op.load95 = tail call <vscale x 8 x i8> @llvm.vp.load.nxv8i8.p0(ptr align 1 %b, <vscale x 8 x i1> splat (i1 true), i32 16), !tbaa !12
  %14 = zext <vscale x 8 x i8> %vp.op.load95 to <vscale x 8 x i16>
  %15 = add nuw nsw <vscale x 8 x i16> %14, %13
  %16 = lshr <vscale x 8 x i16> %15, splat (i16 1)
  %17 = trunc nuw <vscale x 8 x i16> %16 to <vscale x 8 x i8>
  tail call void @llvm.vp.store.nxv8i8.p0(<vscale x 8 x i8> %17, ptr nonnull align 1 %12, <vscale x 8 x i1> splat (i1 true), i32 16), !tbaa !12
  br label %cleanup52

for.inc50:                                        ; preds = %while.end
  %inc51 = add nuw nsw i64 %row.079, 1
  %exitcond83.not = icmp eq i64 %inc51, %rows
  br i1 %exitcond83.not, label %cleanup52, label %for.cond1.preheader, !llvm.loop !16

cleanup52:                                        ; preds = %for.inc50, %for.cond29.preheader, %entry
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <vscale x 8 x i8> @llvm.vp.load.nxv8i8.p0(ptr captures(none), <vscale x 8 x i1>, i32) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.vp.store.nxv8i8.p0(<vscale x 8 x i8>, ptr captures(none), <vscale x 8 x i1>, i32) #2

attributes #0 = { nofree norecurse nosync nounwind memory(argmem: readwrite) uwtable vscale_range(2,1024) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic-rv64" "target-features"="+64bit,+a,+c,+d,+f,+i,+m,+relax,+v,+zaamo,+zalrsc,+zca,+zcd,+zicsr,+zifencei,+zmmul,+zve32f,+zve32x,+zve64d,+zve64f,+zve64x,+zvl128b,+zvl32b,+zvl64b" "tune-cpu"="sifive-p670" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #2 = { nocallback nofree nosync nounwind willreturn memory(argmem: write) }

!llvm.module.flags = !{!0, !1, !2, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1, !"target-abi", !"lp64d"}
!2 = !{i32 6, !"riscv-isa", !3}
!3 = !{!"rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_v1p0_zicsr2p0_zifencei2p0_zmmul1p0_zaamo1p0_zalrsc1p0_zca1p0_zcd1p0_zve32f1p0_zve32x1p0_zve64d1p0_zve64f1p0_zve64x1p0_zvl128b1p0_zvl32b1p0_zvl64b1p0"}
!4 = !{i32 8, !"PIC Level", i32 2}
!5 = !{i32 7, !"PIE Level", i32 2}
!6 = !{i32 7, !"uwtable", i32 2}
!7 = !{i32 8, !"SmallDataLimit", i32 0}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = !{!10, !10, i64 0}
!13 = distinct !{!13, !14, !15}
!14 = !{!"llvm.loop.mustprogress"}
!15 = !{!"llvm.loop.unroll.disable"}
!16 = distinct !{!16, !14, !15}
