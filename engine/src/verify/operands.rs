//! Operands against the opcode's description: their number, kinds and flags, and the memory operands.

use super::checker::{Checker, Instruction, bundle_flags, bundle_members, is_implicit};
use crate::mir::{MemFlags, MiFlags, Operand, Reg, RegFlags, RegOperand, Special, Symbol, SymbolKind};
use crate::target::{Generic, InstFlags, OperandDesc, PhysReg};
use crate::verify::Rule;

/// Returns whether the instruction has at least the operands that its opcode declares.
pub(super) fn check(checker: &mut Checker, inst: &Instruction) -> bool {
    let (declared, extra) = inst.split();
    let expected = inst.desc.operands.len();
    if declared.len() < expected {
        checker.report_with(inst, Rule::TooFewOperands, format!("the opcode takes {expected}"));
        return false;
    }
    for (index, (operand, desc)) in declared.iter().zip(&inst.desc.operands).enumerate() {
        if let Some(rule) = declared_operand(inst, index, operand, desc) {
            checker.report_operand(inst, rule, index);
        }
    }
    if !inst.desc.is(InstFlags::VARIADIC) {
        if !extra.iter().all(|operand| may_be_extra(checker, operand)) {
            checker.report_with(inst, Rule::TooManyOperands, format!("the opcode takes {expected}"));
        }
        implicit_operands(checker, inst);
    }
    for (index, reg) in inst.regs() {
        if let Some(rule) = register_flags(checker, inst, reg) {
            checker.report_operand(inst, rule, index);
        }
    }
    if inst.data.flags.contains(MiFlags::NO_CONVERGENT) && !inst.desc.is(InstFlags::CONVERGENT) {
        checker.report(inst, Rule::NotConvergent);
    }
    if !inst.data.memory.is_empty() {
        memory(checker, inst);
    }
    true
}

fn declared_operand(inst: &Instruction, index: usize, operand: &Operand, desc: &OperandDesc) -> Option<Rule> {
    let reg = operand.reg();
    if index < usize::from(inst.desc.defs) {
        let fits = reg.is_some_and(|reg| (reg.is_def() || desc.optional_def) && !reg.is_implicit());
        // Only a patch point may leave its result out.
        let left_out = inst.desc.is(InstFlags::CALL) && inst.desc.is(InstFlags::VARIADIC) && reg.is_none();
        return (!fits && !left_out).then_some(Rule::ExpectedDefinition);
    }
    // It stands for the whole list, which may hold anything.
    if inst.desc.is(InstFlags::VARIADIC) && index + 1 == inst.desc.operands.len() {
        return None;
    }
    let Some(reg) = reg else {
        let fits = desc.kind != OperandDesc::REGISTER || matches!(operand, Operand::Frame(_));
        return (!fits).then_some(Rule::ExpectedRegister);
    };
    if reg.is_implicit() {
        Some(Rule::ExpectedExplicit)
    } else if reg.is_def() && !desc.optional_def && !inst.desc.is(InstFlags::VARIADIC_OPERANDS_ARE_DEFS) {
        Some(Rule::ExpectedUse)
    } else if matches!(desc.kind, OperandDesc::IMMEDIATE | OperandDesc::PC_RELATIVE) {
        Some(Rule::ExpectedNonRegister)
    } else {
        None
    }
}

fn may_be_extra(checker: &Checker, operand: &Operand) -> bool {
    match *operand {
        Operand::Mask(_) => true,
        Operand::Opaque(_) => matches!(
            checker.function.special(operand),
            Some(Special::Metadata | Special::Symbol(Symbol { kind: SymbolKind::Label(_), .. }))
        ),
        _ => is_implicit(operand),
    }
}

fn implicit_operands(checker: &mut Checker, inst: &Instruction) {
    // What a call reads and writes depends on its callee.
    if inst.desc.is(InstFlags::CALL) {
        return;
    }
    for (regs, is_def) in [(&inst.desc.implicit_defs, true), (&inst.desc.implicit_uses, false)] {
        for &wanted in regs {
            let has = |reg: PhysReg| inst.data.regs().any(|given| given.reg == reg.into() && given.is_def() == is_def);
            // llc prints `$vcc_lo` for `$vcc` in a wave of 32, although it cannot read that.
            if !has(wanted) && !checker.facts.narrowed_vcc.is_some_and(|(vcc, low)| wanted == vcc && has(low)) {
                let rule = if is_def { Rule::MissingImplicitDef } else { Rule::MissingImplicitUse };
                checker.report_reg(inst, rule, wanted);
            }
        }
    }
}

fn register_flags(checker: &Checker, inst: &Instruction, reg: &RegOperand) -> Option<Rule> {
    if !reg.has(RegFlags::KILL | RegFlags::DEAD | RegFlags::UNDEF | RegFlags::DEBUG) {
        None
    } else if reg.is_def() && reg.has(RegFlags::KILL) {
        Some(Rule::KilledDefinition)
    } else if reg.is_use() && reg.has(RegFlags::DEAD) {
        Some(Rule::DeadUse)
    } else if reg.is_def() && reg.has(RegFlags::UNDEF) && reg.sub.is_none() && matches!(reg.reg, Reg::Virt(_)) {
        Some(Rule::UndefDefinition)
    } else if reg.has(RegFlags::DEBUG) && (reg.is_def() || !checker.function.is_debug(inst.id)) {
        Some(Rule::DebugUse)
    } else {
        None
    }
}

fn memory(checker: &mut Checker, inst: &Instruction) {
    // Inline assembly declares its accesses in an operand.
    const ASM_ACCESSES: [(i64, InstFlags); 2] = [(8, InstFlags::MAY_LOAD), (16, InstFlags::MAY_STORE)];
    let mut may = if inst.data.bundled { inst.desc.flags } else { bundle_flags(checker.function, inst.id) };
    if let Some(bits) = inst.data.imm(1).filter(|_| inst.is_inline_asm()) {
        may.extend(ASM_ACCESSES.iter().filter(|row| bits & row.0 != 0).map(|row| row.1));
    }
    let starts_bundle = !inst.data.bundled && bundle_members(checker.function, inst.id).nth(1).is_some();
    if starts_bundle && inst.generic != Some(Generic::Bundle) {
        checker.report(inst, Rule::BundleStartsWithAccess);
    }
    let does: MemFlags = inst.data.memory.iter().map(|memory| memory.flags).collect();
    if does.contains(MemFlags::LOAD) && !may.contains(InstFlags::MAY_LOAD) {
        checker.report(inst, Rule::UnexpectedLoad);
    }
    if does.contains(MemFlags::STORE) && !may.contains(InstFlags::MAY_STORE) {
        checker.report(inst, Rule::UnexpectedStore);
    }
}
