# Moves whole register files for driver.c. `tp` points at its `registers`, and `gp` at a frame.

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
  caller_saved sd, fsd, tp
  callee_saved sd, fsd, tp
  frrm t0
  sd t0, 512(tp)
  vectors vs8r.v, tp, 0, 8, 16, 24
.endm

.globl _start, enter, abandon, callee
_start:
  la tp, registers
  csrr a0, vlenb
  j run

enter:
  la t0, driver_registers
  callee_saved sd, fsd, t0
  sd ra, 8(t0)
  sd sp, 16(t0)
  mv ra, a0
  mv gp, a1
  ld t0, 512(gp)
  fsrm t0
  # QEMU 7.2 refuses even whole-register moves until vtype is legal.
  vsetivli zero, 0, e8, m1, ta, ma
  vectors vl8r.v, gp, 0, 8, 16, 24
  callee_saved ld, fld, gp
  caller_saved ld, fld, gp
  jalr ra
  capture
abandon:
  la t0, driver_registers
  callee_saved ld, fld, t0
  ld ra, 8(t0)
  ld sp, 16(t0)
  ret

# Changes only the vector registers that no calling convention preserves.
callee:
  capture
  addi sp, sp, -16
  sd ra, 0(sp)
  call on_call
  mv gp, a0
  ld ra, 0(sp)
  addi sp, sp, 16
  vectors vl8r.v, gp, 8, 16
  vectors vl1r.v, gp, 0
  caller_saved ld, fld, gp
  ret

.bss
.balign 8
driver_registers:
  .zero 512
