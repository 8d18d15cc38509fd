; llc: 22 23
; args: -mtriple=riscv32 -mattr=+zilsd
; pass: riscv-load-store-opt
; kind: verifier
; wrong: A paired store whose two values share a register is split into two stores, and the first keeps its kill flag: "Using an undefined physical register".
; source: none found (pull request 215575 closed another way to a pair of one register)

define void @same_register_twice(ptr %out, ptr %flag, i32 %x, i1 %condition) {
entry:
  br i1 %condition, label %then, label %join

then:
  store i32 0, ptr %flag
  br label %join

join:
  %y = phi i32 [ %x, %entry ], [ undef, %then ]
  %next = getelementptr inbounds i8, ptr %out, i32 4
  store i32 %x, ptr %out, align 8
  store i32 %y, ptr %next, align 4
  ret void
}
