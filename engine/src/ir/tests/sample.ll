; A module with one of each thing that the reader knows.
target triple = "riscv64-unknown-elf"

%pair = type { i8, i32 }
%"a list" = type { ptr, [2 x %pair], i128 }
$shared = comdat any

@table = internal constant [2 x %pair] [%pair { i8 -1, i32 258 }, %pair { i8 undef, i32 0 }], align 16
@text = private unnamed_addr constant [4 x i8] c"a\22\\\00"
@links = global { ptr, ptr, i32 } { ptr getelementptr inbounds ([2 x %pair], ptr @table, i64 0, i64 1, i32 1), ptr blockaddress(@"two words", %next), i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @links to i64)) to i32) }
@large = thread_local(localexec) global [1000000000 x %"a list"] zeroinitializer
@replaceable = weak constant i32 1
@outside = external addrspace(3) global [0 x float], align 4
@inner = alias i8, getelementptr (i8, ptr @table, i64 4)
@other_name = alias void (i32, ...), ptr @"two words"
@third_name = internal alias void (i32, ...), ptr @other_name
@chosen = ifunc void (), ptr @0

define internal fastcc noundef signext range(i8 -2, 3) i8 @f(ptr noalias nonnull readonly align 8 captures(none) dereferenceable(16) %p, ptr byval(%pair) %0, i1 zeroext, float nofpclass(nan pinf) %x) #0 personality ptr @g {
entry:
  %slot = alloca i64
  %either = select i1 %1, ptr %slot, ptr getelementptr (i8, ptr @table, i64 1)
  br label %loop

loop:                                             ; preds = %loop, %entry
  %at = phi ptr [ %p, %entry ], [ %step, %loop ]
  %step = getelementptr inbounds nuw { i8, i32 }, ptr %at, i64 1
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %step, i64 -4)
  %loaded = load ptr, ptr %0, !tbaa !5
  %new = tail call noalias ptr (i32, ...) %loaded(i32 signext 1,
                                                  ptr %either) #1
  call void asm sideeffect "nop ; (", ""()
  br i1 %1, label %loop, label %exit

exit:
  ret i8 0
}

define linkonce_odr void @"two words"(i32 %a, ...) comdat($shared) prefix i32 1 !dbg !32
{
  br label %next
next:
  ret void
}

define private ptr @0() { ret ptr null }

declare !annotation !21 riscv_vector_cc void @g() noreturn memory(read, argmem: readwrite, inaccessiblemem: none)

attributes #0 = { strictfp uwtable(sync) alignstack=16 vscale_range(2,0) "denormal-fp-math-f32"="preserve-sign,ieee" "interrupt"="machine" "target-features"="+zbb" }
attributes #1 = { memory(argmem: read) }

!llvm.module.flags = !{!20, !22}
!llvm.dbg.cu = !{!30}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"struct", !2, i64 0, !2, i64 4, !3, i64 8}
!5 = !{!2, !2, i64 0}
!6 = !{!3, !3, i64 0}
!7 = !{!1, !1, i64 0}
!8 = !{!4, !2, i64 0}
!9 = !{!4, !2, i64 4}
!10 = distinct !{!10, !"domain"}
!11 = distinct !{!11, !10}
!12 = distinct !{!12, !10}
!13 = !{!"another root"}
!14 = !{!"int", !13, i64 0}
!20 = !{i32 1, !"target-abi", !"lp64"}
!21 = !{!"note"}
!22 = !{i32 2, !"Debug Info Version", i32 3}
!30 = distinct !DICompileUnit(language: DW_LANG_C11, file: !31, emissionKind: FullDebug)
!31 = !DIFile(filename: "a.c", directory: "")
!32 = distinct !DISubprogram(name: "two", file: !31, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !30)
