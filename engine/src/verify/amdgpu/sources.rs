//! How many scalar values and literals one instruction can read.
//!
//! A vector instruction gets its SGPRs and literals over the constant bus, which carries one value
//! before gfx10 and two since. Any instruction has room for at most one literal.

use smallvec::SmallVec;

use super::constants::{Kind, is_inline};
use super::{Bank, Encoding, Facts};
use crate::mir::{Operand, Reg, RegOperand};
use crate::target::OperandDesc;
use crate::verify::Rule;
use crate::verify::checker::{Checker, Instruction};

/// Opcodes whose scalar operands do not all end up in one instruction, or reach it another way.
const BEYOND_THE_BUS: [&str; 5] = ["INDIRECT_REG", "SET_INACTIVE", "WAVE_REDUCE", "WMMA", "MFMA"];

pub(super) fn check(checker: &mut Checker, facts: &Facts, inst: &Instruction) {
    if !(Encoding::VALU | Encoding::SOP2 | Encoding::SOPC).of(inst) {
        return;
    }
    let sources = inst.operands.iter().zip(&inst.desc.operands).skip(inst.desc.defs.into());
    let mut literals = sources.clone().filter(|(operand, desc)| is_literal(facts, operand, desc));
    let literal = literals.next().map(|source| source.0);
    let name = checker.function.opcode_name(inst.id);
    let is_exempt =
        || !(name.starts_with("V_") || name.starts_with("S_")) || BEYOND_THE_BUS.iter().any(|part| name.contains(part));
    if literal.is_some_and(|first| literals.any(|source| !is_same(checker, first, source.0))) && !is_exempt() {
        return checker.report(inst, Rule::TwoLiterals);
    }
    if !Encoding::VALU.of(inst) {
        return;
    }
    if literal.is_some() && Encoding::VOP3.of(inst) && !facts.vop3_literal && !is_exempt() {
        return checker.report(inst, Rule::Vop3Literal);
    }

    let scalars = scalars(checker, facts, inst, sources.filter_map(|source| source.0.reg()));
    let carried = scalars.len() + usize::from(literal.is_some());
    if carried < 2 || is_exempt() {
        return;
    }
    let is_wide_shift = ["V_LSH", "V_ASHR"].iter().any(|start| name.starts_with(start))
        && ["_B64", "_I64"].iter().any(|width| name.contains(width));
    let limit = if facts.gfx10 && !is_wide_shift { 2 } else { 1 };
    // Its lane number can come from `$m0` by a way of its own.
    let is_m0 = |reg: &Reg| reg.phys().is_some_and(|reg| checker.target.reg_name(reg) == "m0");
    let free = usize::from(name.starts_with("V_WRITELANE") && scalars.iter().any(is_m0));
    if carried - free > limit {
        checker.report_with(inst, Rule::ConstantBus, format!("{carried} values, room for {limit}"));
    }
}

fn is_literal(facts: &Facts, operand: &Operand, desc: &OperandDesc) -> bool {
    match (*operand, facts.kinds.get(desc)) {
        (Operand::Imm(_), Some(Kind::Literal)) => true,
        (Operand::Imm(value), Some(Kind::Source(ty))) => !is_inline(facts, ty, value),
        (Operand::Opaque(_) | Operand::Block(_), Some(Kind::Source(_))) => true,
        _ => false,
    }
}

fn is_same(checker: &Checker, a: &Operand, b: &Operand) -> bool {
    match (*a, *b) {
        (Operand::Opaque(a), Operand::Opaque(b)) => checker.function[a] == checker.function[b],
        _ => a == b,
    }
}

/// One register for each value that goes over the bus.
fn scalars<'a>(
    checker: &Checker,
    facts: &Facts,
    inst: &Instruction,
    explicit: impl Iterator<Item = &'a RegOperand>,
) -> SmallVec<[Reg; 4]> {
    let target = checker.target;
    let on_bus = |reg: Reg| match reg {
        Reg::Phys(reg) => {
            facts.bus_classes.iter().any(|&class| target.class_contains(class, reg))
                && !target.reg_name(reg).starts_with("sgpr_null")
        }
        _ => facts.bank(checker.function, reg) == Bank::Scalar,
    };
    let mut values = SmallVec::<[_; 4]>::new();
    for operand in explicit.filter(|operand| operand.is_use() && on_bus(operand.reg)) {
        // LLVM takes two parts of one register for one value, until allocation tells them apart.
        let value = (operand.reg, operand.sub.filter(|_| checker.strict));
        if !values.contains(&value) {
            values.push(value);
        }
    }
    let mut regs: SmallVec<_> = values.into_iter().map(|value| value.0).collect();
    let implicit = inst.split().1.iter().filter_map(Operand::reg).filter(|operand| operand.is_use());
    let first = implicit.filter_map(|operand| operand.reg.phys()).find(|reg| facts.implicit_bus_regs.contains(reg));
    if let Some(first) = first
        && !regs.iter().any(|reg: &Reg| reg.phys().is_some_and(|reg| target.overlap(reg, first)))
    {
        regs.push(first.into());
    }
    regs
}
