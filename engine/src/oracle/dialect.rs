//! Rewrites a function for another LLVM release, so that one case can be put to several.
//!
//! A release must never get another's dialect: its verifier may accept what its passes then crash on.

use crate::isa::amdgpu::{self, Encoding, Role};
use crate::isa::riscv::{self, Positions, Variant, VectorInst};
use crate::mir::{Constraint, Function, Inst, InstData, Operand, Property, Reg, RegFlags, RegOperand};
use crate::target::{Arch, Generic, Target};
use crate::verify::{Rules, verify};

/// From this release on, a mask is a register of class `vmv0` until just before register allocation.
const FIRST_WITH_VIRTUAL_MASKS: u32 = 21;
/// From this release on, the header may state what llc used to compute.
const FIRST_WITH_STATED_PROPERTIES: u32 = 20;

/// `function` in the dialect of `target`, or why it cannot be put so.
pub(crate) fn translate(function: &Function, target: Target) -> Result<Function, String> {
    let from = function.target();
    if from.llvm() == target.llvm() {
        return if from == target { Ok(function.clone()) } else { function.retargeted(target, |_| None) };
    }
    let mut moved = function.retargeted(target, |inst| Some(vector_pair(from, target, inst)?.1.opcode))?;
    for inst in function.all_insts() {
        if let Some((old, new)) = vector_pair(from, target, &function[inst]) {
            rearrange(&mut moved[inst], old.at, new.at).ok_or_else(|| {
                format!("`{}` has other operands in LLVM {}", function.opcode_name(inst), target.llvm())
            })?;
        }
        if target.arch() == Arch::Amdgpu {
            renumber_modifiers(from, &function[inst], target, &mut moved[inst]);
        }
        exchange_implicit_operands(from, &function[inst], target, &mut moved[inst]);
    }
    if target.arch() == Arch::Riscv {
        match (from.llvm() >= FIRST_WITH_VIRTUAL_MASKS, target.llvm() >= FIRST_WITH_VIRTUAL_MASKS) {
            (true, false) => copy_masks_to_v0(&mut moved),
            (false, true) if moved.is_ssa() => keep_masks_virtual(&mut moved),
            _ => None,
        };
    }
    constrain_classes(&mut moved);
    if target.llvm() < FIRST_WITH_STATED_PROPERTIES {
        [Property::IsSsa, Property::NoPhis, Property::NoVRegs]
            .into_iter()
            .for_each(|property| moved.header.set_property(property, None));
        moved.header.remove("hasFakeUses");
    }
    match verify(&moved, Rules::Llvm).first() {
        Some(violation) if verify(function, Rules::Llvm).is_empty() => {
            Err(format!("in LLVM {}: {}", target.llvm(), violation.rule))
        }
        _ => Ok(moved),
    }
}

/// The pseudos that mean the same in the two releases.
fn vector_pair(from: Target, to: Target, inst: &InstData) -> Option<(&'static VectorInst, &'static VectorInst)> {
    let old = (from.arch() == Arch::Riscv).then(|| riscv::Isa::of(from))?.vector(inst.opcode)?;
    let isa = riscv::Isa::of(to);
    let is_same = |new: &&VectorInst| (new.form, new.lmul, new.masked) == (old.form, old.lmul, old.masked);
    let by_name = to.opcode(from.opcode_name(inst.opcode)).and_then(|opcode| isa.vector(opcode)).filter(is_same);
    let by_meaning = || {
        let vtype = old.vtype(inst.imm(old.at.sew.into())?)?;
        isa.select(
            old.family,
            Variant { tied: old.tied, fields: old.fields, ..Variant::new(old.form, vtype, old.masked) },
        )
    };
    Some((old, by_name.or_else(by_meaning)?))
}

/// Adds or drops the policy, the only operand that releases disagree about and that has a neutral value.
fn rearrange(inst: &mut InstData, old: Positions, new: Positions) -> Option<()> {
    const UNDISTURBED: i64 = 0;
    match (old.policy.map(usize::from), new.policy.map(usize::from)) {
        (Some(at), None) if at < inst.operands.len() => drop(inst.operands.remove(at)),
        (None, Some(at)) if at <= inst.operands.len() => inst.operands.insert(at, UNDISTURBED.into()),
        _ => {}
    }
    (Positions { policy: None, ..old } == Positions { policy: None, ..new }).then_some(())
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

fn mask_position(function: &Function, inst: Inst) -> Option<usize> {
    let (target, opcode) = (function.target(), function[inst].opcode);
    let is_mask =
        |&at: &usize| target.operand_class(opcode, at).is_some_and(|class| target.class_name(class) == "vmv0");
    (0..function[inst].operands.len()).find(is_mask)
}

fn copy_masks_to_v0(function: &mut Function) -> Option<()> {
    let target = function.target();
    let (v0, vmv0, vr) = (target.reg("v0")?, target.class("vmv0")?, target.class("vr")?);
    for inst in function.all_insts().collect::<Vec<_>>() {
        if let Some(at) = mask_position(function, inst).filter(|&at| function[inst].operands[at].vreg().is_some()) {
            let mask = std::mem::replace(&mut function[inst].operands[at], v0.into());
            let copy = InstData::new(target.generic_opcode(Generic::Copy), [RegOperand::def(v0).into(), mask]);
            function.insert(function.block_of(inst)?, Some(inst), copy);
        }
    }
    for reg in function.vregs() {
        if function[reg].class() == Some(vmv0) {
            function[reg].constraint = Constraint::Class(vr);
        }
    }
    Some(())
}

fn keep_masks_virtual(function: &mut Function) -> Option<()> {
    let target = function.target();
    let (v0, vmv0) = (Reg::Phys(target.reg("v0")?), target.class("vmv0")?);
    let mut current = None;
    for inst in function.all_insts().collect::<Vec<_>>() {
        if function.is_copy(inst) && function[inst].reg(0)?.reg == v0 {
            let mask = function.new_vreg(vmv0);
            function[inst].operands[0] = RegOperand::def(mask).into();
            current = Some(mask);
        } else if let Some((at, mask)) = mask_position(function, inst).zip(current) {
            function[inst].operands[at] = mask.into();
        }
    }
    Some(())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::{Form, Recipe, Shape};
    use crate::interp::{self, Settings};
    use crate::testing;

    #[test]
    fn translated_functions_verify_and_do_the_same() {
        let (mut translated, count) = (0, testing::count(40) as u64);
        let targets = |llvm| [testing::riscv(llvm), testing::amdgpu("gfx900", llvm), testing::amdgpu("gfx1030", llvm)];
        for (from, to) in targets(22).into_iter().zip(targets(19)).flat_map(|(new, old)| [(new, old), (old, new)]) {
            for index in 0..count {
                let function = Recipe { target: from, pass: "", form: Form::Ssa, shape: Shape::Pipeline }.nth(1, index);
                let Ok(moved) = translate(&function, to) else { continue };
                translated += 1;
                let stored = |function| {
                    let observed = interp::run(function, &Settings::default(), false).outcome.ok()?;
                    Some(observed.into_iter().filter(|line| line.starts_with("memory")).collect::<Vec<_>>())
                };
                let agree =
                    |(a, b): (&String, &String)| a.chars().zip(b.chars()).all(|(a, b)| a == b || a == '?' || b == '?');
                if let Some((before, after)) = stored(&function).zip(stored(&moved)) {
                    assert!(before.len() == after.len() && before.iter().zip(&after).all(agree), "{function}{moved}");
                }
            }
        }
        println!("{translated} of {} translated", 6 * count);
        assert!(translated * 10 >= 6 * count * 8, "only {translated} of {} could be translated", 6 * count);
    }
}
