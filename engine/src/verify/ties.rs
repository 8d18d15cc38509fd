//! Operands that must share a register, and those that must not.

use super::checker::{Checker, Instruction};
use crate::mir::{Operand, RegFlags, RegOperand};
use crate::target::Arch;
use crate::verify::Rule;

pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    for (index, desc) in inst.desc.operands.iter().enumerate() {
        let Some(def) = desc.tied_to else { continue };
        let Some(reg) = inst.operands[index].reg() else {
            checker.report_operand(inst, Rule::TiedNonRegister, index);
            continue;
        };
        let def = inst.operands.get(usize::from(def)).and_then(Operand::reg).and_then(|def| def.reg.phys());
        if def.zip(reg.reg.phys()).is_some_and(|(def, reg)| def != reg) {
            checker.report_operand(inst, Rule::TiedRegistersDiffer, index);
        }
    }
    for (index, reg) in inst.regs() {
        if let Some(rule) = reg.tied_def.and_then(|def| written_tie(inst, index, reg, def)) {
            checker.report_operand(inst, rule, index);
        }
    }
    if checker.strict && !checker.facts.is_target_independent(inst.data.opcode) {
        early_clobbers(checker, inst);
    }
}

fn tie(inst: &Instruction, index: usize, reg: &RegOperand) -> Option<u8> {
    reg.tied_def.or_else(|| inst.desc.operands.get(index)?.tied_to)
}

fn written_tie(inst: &Instruction, index: usize, reg: &RegOperand, def: u8) -> Option<Rule> {
    let names_def = inst.operands.get(usize::from(def)).and_then(Operand::reg).is_some_and(RegOperand::is_def);
    let opcode_allows = match inst.desc.operands.get(index) {
        Some(desc) => desc.tied_to == Some(def),
        None => def >= inst.desc.defs || reg.is_implicit(),
    };
    if reg.is_def() || !names_def {
        Some(Rule::TieNotToDefinition)
    } else if !opcode_allows {
        Some(Rule::TieNotAllowed)
    } else if inst.regs().any(|(other, reg)| other < index && tie(inst, other, reg) == Some(def)) {
        Some(Rule::TwoTies)
    } else {
        None
    }
}

/// The hardware may write such a result before it has read all the sources.
fn early_clobbers(checker: &mut Checker, inst: &Instruction) {
    for (result, _) in inst.operands.iter().zip(&inst.desc.operands).filter(|(_, desc)| desc.early_clobber) {
        let Some(def) = result.reg().and_then(|def| def.reg.phys()) else { continue };
        for (index, source) in inst.regs().filter(|(_, reg)| !reg.has(RegFlags::DEF | RegFlags::IMPLICIT)) {
            // AMDGPU's allocator may put the result over an undefined part of a tuple, which the operand does not show.
            let overlaps = source.reg.phys().is_some_and(|reg| match checker.target.arch() {
                Arch::Amdgpu => checker.target.units(reg).all(|unit| checker.target.units(def).any(|own| own == unit)),
                Arch::Riscv => checker.target.overlap(def, reg),
            });
            if overlaps && source.reads() && tie(inst, index, source).is_none() {
                checker.report_operand(inst, Rule::EarlyClobberOverlap, index);
            }
        }
    }
}
