//! RISC-V's instructions.

mod intrinsics;
mod scalar;
mod vector;

use super::Lifter;
use super::value::{Shape, Ty};
use crate::isa::riscv::{Csr, Decoded, Isa, ScalarMeaning, xlen};
use crate::mir::{Function, Inst, InstData, Reg};
use crate::target::Arch;

/// The bits of one vector register for a `vscale` of 1.
const BLOCK: u32 = 64;

pub(super) fn whole_type(function: &Function, reg: Reg) -> Ty {
    let target = function.target();
    let class = match reg {
        Reg::Virt(reg) => function[reg].class(),
        Reg::Phys(reg) => {
            target.classes().find(|&class| target.is_allocatable(class) && target.class_contains(class, reg))
        }
        Reg::None => None,
    };
    match class.map(|class| (target.class_name(class), target.class_bits(class))) {
        Some((name, bits)) if name.starts_with('v') => Ty::int(8).shaped(Shape::Scalable(bits.max(BLOCK) / 8)),
        Some((name, bits @ (16 | 32 | 64))) if name.starts_with("fpr") => Ty::float(bits),
        _ => Ty::int(xlen(target)),
    }
}

/// Whether the function writes `frm`, which only a `strictfp` function may do.
pub(super) fn sets_rounding(function: &Function) -> bool {
    let writes = |inst: Inst| match Isa::of(function.target()).decode(function[inst].opcode) {
        Some(Decoded::Scalar(row)) => row.meaning == ScalarMeaning::Swap(Csr::Frm) && !row.sources.is_empty(),
        _ => false,
    };
    function.target().arch() == Arch::Riscv && function.all_insts().any(writes)
}

impl Lifter<'_> {
    pub(super) fn riscv(&mut self, data: &InstData) -> Option<()> {
        match Isa::of(self.target).decode(data.opcode)? {
            Decoded::Scalar(row) => self.riscv_scalar(data, row),
            Decoded::Vector(row) => self.riscv_vector(data, row),
        }
    }

    fn xlen(&self) -> Ty {
        Ty::int(xlen(self.target))
    }
}
