//! The target-independent instructions whose operands the tables do not describe.

use super::checker::{Checker, Instruction, is_implicit};
use crate::mir::{InlineAsm, Operand};
use crate::target::Generic;
use crate::verify::Rule;

pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    let has_location = || checker.function.trailer(inst.id).is_some_and(|trailer| trailer.has_debug_location);
    match inst.generic {
        Some(Generic::Copy) if checker.strict && inst.operands[1].reg().is_none() => {
            checker.report_operand(inst, Rule::ExpectedRegister, 1);
        }
        Some(Generic::RegSequence) => reg_sequence(checker, inst),
        Some(Generic::InsertSubreg) => insert_subreg(checker, inst),
        Some(Generic::InlineAsm | Generic::InlineAsmBr) => inline_asm(checker, inst),
        Some(Generic::DbgValue) if inst.operands.len() == 4 && !has_location() => {
            checker.report(inst, Rule::DbgValueWithoutLocation);
        }
        _ => {}
    }
}

fn reg_sequence(checker: &mut Checker, inst: &Instruction) {
    if inst.operands.len().is_multiple_of(2) {
        return checker.report(inst, Rule::RegSequenceOperands);
    }
    if inst.operands[0].reg().is_some_and(|result| result.reg.phys().is_some() || result.sub.is_some()) {
        checker.report(inst, Rule::RegSequenceResult);
    }
    let class = inst.operands[0].reg().and_then(|result| checker.function[result.reg.virt()?].class());
    let mut written = 0;
    for pair in inst.operands[1..].chunks_exact(2) {
        let lanes = match *pair {
            [Operand::Reg(_), Operand::SubIndex(index)] => {
                if checker.strict && class.is_some_and(|class| !checker.target.class_has_sub(class, index)) {
                    return checker.report(inst, Rule::RegSequenceNoSuchPart);
                }
                checker.target.sub_lanes(index)
            }
            // The number means another part in each release.
            [Operand::Reg(_), Operand::Imm(1..=0xffff)] if checker.strict => {
                return checker.report(inst, Rule::NumericSubregister);
            }
            [Operand::Reg(_), Operand::Imm(1..=0xffff)] => 0,
            _ => return checker.report(inst, Rule::RegSequenceOperands),
        };
        if checker.strict && written & lanes != 0 {
            checker.report_with(inst, Rule::RegSequenceOverlap, checker.function.operand_text(&pair[1]));
        }
        written |= lanes;
    }
}

fn insert_subreg(checker: &mut Checker, inst: &Instruction) {
    let (function, target) = (checker.function, checker.target);
    let Some(value) = inst.operands[2].reg() else { return checker.report_operand(inst, Rule::ExpectedRegister, 2) };
    let Operand::SubIndex(index) = inst.operands[3] else { return };
    let whole = || Some(target.class_bits(function[value.reg.virt()?].class()?) as usize);
    let bits = value.sub.map(|sub| target.sub_bits(sub).len()).or_else(whole);
    // The tables give the widths of RV64's registers.
    if bits > Some(target.sub_bits(index).len()) && !target.spec().triple.starts_with("riscv32") {
        checker.report(inst, Rule::InsertSubregTooWide);
    }
}

/// The operands are a string, flags, groups that each start with their size, a location, and implicit registers.
fn inline_asm(checker: &mut Checker, inst: &Instruction) {
    let Some(InlineAsm { end, .. }) = checker.function.inline_asm(inst.id) else {
        return checker.report(inst, Rule::InlineAsmOperands);
    };
    let rest = &inst.operands[end..];
    let location = usize::from(matches!(rest, [Operand::Opaque(_), ..]));
    if !rest[location..].iter().all(is_implicit) {
        checker.report(inst, Rule::InlineAsmOperands);
    }
    let successors = checker.function.block_of(inst.id).map(|block| checker.function.successors(block));
    for label in inst.operands.iter().filter_map(Operand::block).filter(|_| inst.generic == Some(Generic::InlineAsmBr))
    {
        if !successors.clone().into_iter().flatten().any(|successor| successor == label) {
            checker.report_block(inst, Rule::TargetNotSuccessor, label);
        }
    }
}
