//! The target-independent instructions whose operands the tables do not describe.

use super::checker::{Checker, Instruction, is_implicit};
use crate::mir::Operand;
use crate::target::{Generic, SubRegIdx};

pub(super) fn check(checker: &mut Checker, inst: &Instruction) {
    match inst.generic {
        Some(Generic::Copy) if inst.operands[1].reg().is_none() => {
            checker.report_operand(inst, "expected a register", 1);
        }
        Some(Generic::RegSequence) => reg_sequence(checker, inst),
        Some(Generic::InsertSubreg) => insert_subreg(checker, inst),
        Some(Generic::InlineAsm | Generic::InlineAsmBr) => inline_asm(checker, inst),
        Some(Generic::DbgValue) if inst.operands.len() == 4 => {
            if !inst.data.trailer.is_some_and(|text| checker.function[text].contains("debug-location")) {
                checker.report(inst, "a DBG_VALUE has no `debug-location`");
            }
        }
        _ => {}
    }
}

/// Old tests write an index as a number, which is accepted but not looked into.
fn sub_index(operand: &Operand) -> Result<Option<SubRegIdx>, ()> {
    match *operand {
        Operand::SubIndex(index) => Ok(Some(index)),
        Operand::Imm(1..=0xffff) => Ok(None),
        _ => Err(()),
    }
}

fn reg_sequence(checker: &mut Checker, inst: &Instruction) {
    if inst.operands.len() % 2 == 0 {
        return checker.report(inst, "a REG_SEQUENCE takes pairs of a register and an index");
    }
    if inst.operands[0].reg().is_some_and(|result| result.reg.phys().is_some() || result.sub.is_some()) {
        checker.report(inst, "a REG_SEQUENCE must define a whole virtual register");
    }
    let mut written = 0;
    for pair in inst.operands[1..].chunks_exact(2) {
        let (Some(_), Ok(index)) = (pair[0].reg(), sub_index(&pair[1])) else {
            return checker.report(inst, "a REG_SEQUENCE takes pairs of a register and an index");
        };
        let lanes = index.map_or(0, |index| checker.target.sub_lanes(index));
        if checker.strict && written & lanes != 0 {
            checker.report_with(inst, "the parts of a REG_SEQUENCE overlap", checker.function.operand_text(&pair[1]));
        }
        written |= lanes;
    }
}

fn insert_subreg(checker: &mut Checker, inst: &Instruction) {
    let (function, target) = (checker.function, checker.target);
    let Some(value) = inst.operands[2].reg() else { return checker.report_operand(inst, "expected a register", 2) };
    let Operand::SubIndex(index) = inst.operands[3] else { return };
    let whole = || Some(target.class_bits(function[value.reg.virt()?].class()?) as usize);
    let bits = value.sub.map(|sub| target.sub_bits(sub).len()).or_else(whole);
    // The tables give the widths of RV64's registers.
    if bits > Some(target.sub_bits(index).len()) && !target.spec().triple.starts_with("riscv32") {
        checker.report(inst, "an INSERT_SUBREG's value is wider than its place");
    }
}

/// The operands are a string, flags, groups that each start with their size, a location, and implicit registers.
fn inline_asm(checker: &mut Checker, inst: &Instruction) {
    const RULE: &str = "the operands of inline assembly do not form groups";
    let [Operand::Opaque(_), Operand::Imm(_), groups @ ..] = &inst.operands[..] else {
        return checker.report(inst, RULE);
    };
    let mut rest = groups;
    while let [Operand::Imm(descriptor), after @ ..] = rest {
        let Some(after) = after.get((descriptor >> 3 & 0x1fff) as usize..) else { return checker.report(inst, RULE) };
        rest = after;
    }
    let location = usize::from(matches!(rest, [Operand::Opaque(_), ..]));
    if !rest[location..].iter().all(is_implicit) {
        checker.report(inst, RULE);
    }
    let successors = checker.function.block_of(inst.id).map(|block| checker.function.successors(block));
    for label in groups.iter().filter_map(Operand::block).filter(|_| inst.generic == Some(Generic::InlineAsmBr)) {
        if !successors.clone().into_iter().flatten().any(|successor| successor == label) {
            checker.report_block(inst, "a branch target is not a successor", label);
        }
    }
}
