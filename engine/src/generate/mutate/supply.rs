//! Gives values to sources that a test leaves as `$noreg`, as most tests of RISC-V's vector passes do.
//!
//! Each becomes a copy of an argument register. A passthru stays, because there `$noreg` has a meaning.

use super::site;
use crate::isa::riscv::Isa;
use crate::mir::{Function, Inst, InstData, Reg, RegOperand, VReg};
use crate::target::{Arch, Generic, PhysReg, RegClass};

/// Registers of every file and every group size with these numbers carry arguments.
const ARGUMENTS: std::ops::RangeInclusive<u32> = 10..=17;

pub(super) fn missing_sources(function: &mut Function) -> Option<()> {
    let target = function.target();
    // After allocation, `$noreg` stands for an AVL that `vsetvli` has taken.
    (target.arch() == Arch::Riscv && function.is_ssa() && function.vregs().len() > 0).then_some(())?;
    let mut supplied = 0;
    for inst in site::plain_instructions(function) {
        let Some(vector) = Isa::of(target).vector(function[inst].opcode) else { continue };
        for index in usize::from(vector.at.sources)..usize::from(vector.at.sew) {
            let is_missing = function[inst].reg(index).is_some_and(|operand| operand.reg == Reg::None);
            let Some(class) = target.operand_class(vector.opcode, index).filter(|_| is_missing) else { continue };
            let value = if vector.at.mask.map(usize::from) == Some(index) {
                let mask = argument(function, target.class("vr")?, supplied)?;
                copy_before(function, inst, class, mask.into())?
            } else {
                argument(function, class, supplied)?
            };
            function[inst].operands[index] = value.into();
            supplied += 1;
        }
    }
    (supplied > 0).then_some(())
}

/// A copy of an argument register of `class`. They take turns by `turn`.
fn argument(function: &mut Function, class: RegClass, turn: usize) -> Option<VReg> {
    let target = function.target();
    let number = |reg| target.reg_name(reg).split(|c: char| !c.is_ascii_digit()).nth(1)?.parse().ok();
    let is_argument = |&reg: &PhysReg| number(reg).is_some_and(|number| ARGUMENTS.contains(&number));
    let reg = target.class_members(class).filter(is_argument).cycle().nth(turn % ARGUMENTS.count())?;
    let entry = function.entry()?;
    if !function[entry].live_ins.contains(&reg.into()) {
        function[entry].live_ins.push(reg.into());
    }
    copy_before(function, function.first_inst(entry)?, class, reg.into())
}

fn copy_before(function: &mut Function, next: Inst, class: RegClass, source: Reg) -> Option<VReg> {
    let (result, opcode) = (function.new_vreg(class), function.target().generic_opcode(Generic::Copy));
    let operands = [RegOperand::def(result).into(), RegOperand::read(source).into()];
    site::insert_before(function, next, InstData::new(opcode, operands)).map(|_| result)
}
