//! Registers and their subregister indices against the classes that operands demand.

use super::checker::{Checker, Instruction};
use super::generic;
use super::liveness::is_always_reserved;
use crate::mir::{Constraint, Reg, RegFlags, RegOperand};
use crate::target::{RegClass, SubRegIdx, Target};
use crate::verify::Rule;

pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    let (function, target) = (checker.function, checker.target);
    for (index, operand) in inst.regs() {
        let wanted = target.operand_class(inst.data.opcode, index);
        let misfit = match operand.reg {
            Reg::None => None,
            Reg::Phys(reg) => {
                if is_renamable(inst, operand) && is_always_reserved(target, reg) {
                    checker.report_reg(inst, Rule::ReservedRenamable, reg);
                }
                if operand.sub.is_some() {
                    checker.report_reg(inst, Rule::PhysicalWithSubregister, reg);
                }
                wanted.filter(|&wanted| !target.class_contains(wanted, reg))
            }
            Reg::Virt(reg) => match function[reg].constraint {
                Constraint::Class(class) if operand.sub.is_some_and(|sub| !target.class_has_sub(class, sub)) => {
                    checker.report_operand(inst, Rule::NoSuchSubregister, index);
                    None
                }
                Constraint::Class(class) => wanted.filter(|&wanted| !fits_class(target, class, operand.sub, wanted)),
                Constraint::Generic | Constraint::Bank(_) => {
                    generic::check_register(checker, inst, operand, reg);
                    wanted
                }
                Constraint::Missing => None,
            },
        };
        if let Some(wanted) = misfit {
            report_misfit(checker, inst, index, operand, wanted);
        }
    }
}

/// LLVM ignores the flag where the opcode has demands on allocation beyond its classes.
fn is_renamable(inst: &Instruction, operand: &RegOperand) -> bool {
    const EXTRA_SOURCE_DEMANDS: u64 = 1 << 31;
    const EXTRA_RESULT_DEMANDS: u64 = 1 << 32;
    let demands = if operand.is_def() { EXTRA_RESULT_DEMANDS } else { EXTRA_SOURCE_DEMANDS };
    operand.has(RegFlags::RENAMABLE) && inst.desc.flags.bits() & demands == 0
}

/// Whether part `sub` of every member of `class` is in `wanted`.
pub(crate) fn fits_class(target: Target, class: RegClass, sub: Option<SubRegIdx>, wanted: RegClass) -> bool {
    let Some(sub) = sub else { return target.is_subclass(class, wanted) };
    // The class of the parts may hold more than the parts, so it can only say yes.
    target.sub_class(class, sub).is_some_and(|parts| target.is_subclass(parts, wanted))
        || target
            .class_members(class)
            .all(|reg| target.sub_reg(reg, sub).is_some_and(|part| target.class_contains(wanted, part)))
}

#[cold]
fn report_misfit(checker: &mut Checker, inst: &Instruction, index: usize, operand: &RegOperand, wanted: RegClass) {
    let (function, target) = (checker.function, checker.target);
    let class = operand.reg.virt().and_then(|reg| function[reg].class());
    let class = class.map(|class| format!(":{}", target.class_name(class))).unwrap_or_default();
    let (reg, wanted) = (function.reg_text(operand.reg), target.class_name(wanted));
    let detail = format!("operand {index} takes {wanted}, not {reg}{class}");
    checker.report_with(inst, Rule::WrongClass, detail);
}
