//! Rewrites a function for another LLVM release, so that one case can be put to several.
//!
//! A release must never get another's MIR unchanged: its verifier may accept what its passes then crash on.

mod foreign;
mod reread;
mod riscv;
mod syntax;
#[cfg(test)]
mod tests;
mod waits;

pub(crate) use foreign::other_release;
pub(crate) use reread::make_rereadable;

use crate::isa::amdgpu::{self, Encoding, Role};
use crate::mir::{Constraint, Function, InstData, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Arch, Generic, Opcode, Target};
use crate::verify::{Rules, verify};

/// `function` as the release of `target`, the target of a whole file, writes it; or why it cannot be written so.
pub(crate) fn translate(function: &Function, target: Target) -> Result<Function, String> {
    let from = function.file_target();
    if from.llvm() == target.llvm() && from.shares_tables_with(target) {
        return if from == target { Ok(function.clone()) } else { function.retargeted(target, |_| None) };
    }
    let mut moved = function.retargeted(target, |inst| match target.arch() {
        Arch::Amdgpu => without_cfi(from, target, inst),
        Arch::Riscv => riscv::equivalent_opcode(from, target, inst),
    })?;
    for inst in function.all_insts() {
        move_operands(from, &function[inst], target, &mut moved[inst])
            .ok_or_else(|| format!("`{}` has other operands in LLVM {}", function.opcode_name(inst), target.llvm()))?;
        exchange_implicit_operands(from, &function[inst], target, &mut moved[inst]);
    }
    match target.arch() {
        Arch::Amdgpu => waits::number_waits(&mut moved),
        Arch::Riscv => riscv::move_masks(from, &mut moved),
    }
    constrain_classes(&mut moved);
    let moved = syntax::without_unreadable_parts(moved)?;
    match verify(&moved, Rules::Llvm).first() {
        Some(violation) if verify(function, Rules::Llvm).is_empty() => {
            Err(format!("in LLVM {}: {}", target.llvm(), violation.broken))
        }
        _ => Ok(moved),
    }
}

/// A spill that also describes itself to the unwinder is a plain spill in a release that has no such pseudo.
fn without_cfi(from: Target, to: Target, inst: &InstData) -> Option<Opcode> {
    let name = from.opcode_name(inst.opcode);
    to.opcode(&format!("{}_SAVE", name.strip_suffix("_CFI_SAVE").filter(|_| to.opcode(name).is_none())?))
}

/// Gives `new` the explicit operands that `old` has in the other release, or fails if they are unknown.
fn move_operands(from: Target, old: &InstData, to: Target, new: &mut InstData) -> Option<()> {
    let count = |target: Target, inst: &InstData| target.desc(inst.opcode).operands.len();
    let (had, needs) = (count(from, old), count(to, new));
    match (from.as_generic(old.opcode), to.arch()) {
        // The immediate before the source meant nothing, and LLVM 23 dropped it.
        (Some(Generic::SubregToReg), _) if had > needs && new.operands.len() > 1 => drop(new.operands.remove(1)),
        (Some(Generic::SubregToReg), _) if had < needs && new.operands.len() > 1 => new.operands.insert(1, 0.into()),
        (_, Arch::Riscv) => return riscv::move_operands(from, old, to, new),
        (_, Arch::Amdgpu) if had != needs => return None,
        (_, Arch::Amdgpu) => renumber_modifiers(from, old, to, new),
    }
    Some(())
}

fn renumber_modifiers(from: Target, old: &InstData, to: Target, new: &mut InstData) {
    let (from, to) = (amdgpu::Isa::of(from), amdgpu::Isa::of(to));
    let Some(form) = from.decode(old.opcode).filter(|form| form.encoding == Encoding::Sdwa) else { return };
    for (role, operand) in form.roles().iter().zip(&mut new.operands) {
        if matches!(role, Role::Mods(_)) && operand.imm() == Some(from.sdwa_sext()) {
            *operand = to.sdwa_sext().into();
        }
    }
}

fn exchange_implicit_operands(from: Target, old: &InstData, to: Target, new: &mut InstData) {
    let implicit = |target: Target, opcode| {
        let desc = target.desc(opcode);
        let named = |regs: &[_], is_def| {
            regs.iter().filter_map(|&reg| Some((Reg::Phys(to.reg(target.reg_name(reg))?), is_def))).collect::<Vec<_>>()
        };
        [named(&desc.implicit_defs, true), named(&desc.implicit_uses, false)].concat()
    };
    let (had, needs) = (implicit(from, old.opcode), implicit(to, new.opcode));
    let is_obsolete = |reg: &RegOperand| {
        reg.is_implicit() && had.contains(&(reg.reg, reg.is_def())) && !needs.contains(&(reg.reg, reg.is_def()))
    };
    new.operands.retain(|operand| !operand.reg().is_some_and(is_obsolete));
    for &(reg, is_def) in needs.iter().filter(|operand| !had.contains(operand)) {
        let flags = if is_def { RegFlags::DEF | RegFlags::DEAD } else { RegFlags::empty() };
        new.operands.push(RegOperand::read(reg).with(flags | RegFlags::IMPLICIT).into());
    }
}

/// Later releases ask more of some operands, such as a source that is not `v0`.
fn constrain_classes(function: &mut Function) {
    let target = function.target();
    for inst in function.all_insts().collect::<Vec<_>>() {
        for at in 0..function[inst].explicit().len() {
            let Operand::Reg(RegOperand { reg: Reg::Virt(reg), sub: None, .. }) = function[inst].operands[at] else {
                continue;
            };
            let classes = function[reg].class().zip(target.operand_class(function[inst].opcode, at));
            if let Some(class) = classes.and_then(|(has, needs)| target.common_subclass(has, needs)) {
                function[reg].constraint = Constraint::Class(class);
            }
        }
    }
}
