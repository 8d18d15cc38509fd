; llc: 22
; args: -mtriple=riscv64 -mattr=+short-forward-branch-ialu
; pass: riscv-expand-pseudo
; kind: verifier
; wrong: The branch of an expanded select loses the undef flag of a compared register: "Using an undefined physical register".
define void @select_on_a_frozen_value(i64 %unused, i64 %a, i64 %b, i64 %c, ptr %out) {
  %any = freeze i64 poison
  %same = icmp eq i64 %any, %a
  %half = lshr i64 %b, 1
  %result = select i1 %same, i64 %half, i64 %c
  store i64 %result, ptr %out
  ret void
}
