# Moves whole register files for driver.c. `tp` points at its `registers`, and `gp` at a frame.
# Each scalar register has a word of 64 bits, of which RV32's integer registers use the low half.

.macro lx operands:vararg
  .if XLEN == 64
    ld \operands
  .else
    lw \operands
  .endif
.endm

.macro sx operands:vararg
  .if XLEN == 64
    sd \operands
  .else
    sw \operands
  .endif
.endm

.macro caller_saved x, f, base
  .irp n, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    \x x\n, 8 * \n(\base)
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 28, 29, 30, 31
    \f f\n, 256 + 8 * \n(\base)
  .endr
.endm

.macro callee_saved x, f, base
  .irp n, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
    \x x\n, 8 * \n(\base)
    \f f\n, 256 + 8 * \n(\base)
  .endr
.endm

# Moves the groups of eight vector registers that start at `groups`.
.macro vectors move, base, groups:vararg
  .irp n, \groups
    csrr t0, vlenb
    li t1, \n
    mul t0, t0, t1
    add t0, t0, \base
    addi t0, t0, 520
    \move v\n, (t0)
  .endr
.endm

.macro capture
  caller_saved sx, fsd, tp
  callee_saved sx, fsd, tp
  frrm t0
  sx t0, 512(tp)
  vectors vs8r.v, tp, 0, 8, 16, 24
.endm

.globl _start, enter, abandon, callee
_start:
  la tp, registers
  csrr a0, vlenb
  j run

enter:
  la t0, driver_registers
  callee_saved sx, fsd, t0
  sx ra, 8(t0)
  sx sp, 16(t0)
  # The stack pointer gets the interpreter's place in its page, on which a realigned frame depends.
  addi sp, sp, -64
  srli sp, sp, 12
  slli sp, sp, 12
  addi sp, sp, -16
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    fld ft0, 8 * \n(a2)
    fsd ft0, 8 * \n(sp)
  .endr
  mv ra, a0
  mv gp, a1
  lx t0, 512(gp)
  fsrm t0
  # QEMU 7.2 refuses even whole-register moves until vtype is legal.
  vsetivli zero, 0, e8, m1, ta, ma
  vectors vl8r.v, gp, 0, 8, 16, 24
  callee_saved lx, fld, gp
  caller_saved lx, fld, gp
  jalr ra
  capture
abandon:
  la t0, driver_registers
  callee_saved lx, fld, t0
  lx ra, 8(t0)
  lx sp, 16(t0)
  ret

# Changes only the vector registers that no calling convention preserves.
callee:
  capture
  addi sp, sp, -16
  sx ra, 0(sp)
  call on_call
  mv gp, a0
  lx ra, 0(sp)
  addi sp, sp, 16
  vectors vl8r.v, gp, 8, 16
  vectors vl1r.v, gp, 0
  caller_saved lx, fld, gp
  ret

# The routines of +save-restore, for `ra` and `count` saved registers.
.macro saved move, count
  .set .Lat, .Lsize
  .irp r, ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11
    .set .Lat, .Lat - XLEN / 8
    .if .Lsize - .Lat <= (\count + 1) * XLEN / 8
      \move \r, .Lat(sp)
    .endif
  .endr
.endm

.irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
  .set .Lsize, ((\count + 1) * XLEN / 8 + 15) / 16 * 16
  .globl __riscv_save_\count, __riscv_restore_\count
  __riscv_save_\count:
    addi sp, sp, -.Lsize
    saved sx, \count
    jr t0
  __riscv_restore_\count:
    saved lx, \count
    addi sp, sp, .Lsize
    ret
.endr

.bss
.balign 8
driver_registers:
  .zero 512
