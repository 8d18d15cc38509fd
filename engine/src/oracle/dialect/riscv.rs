//! What RISC-V's MIR writes differently from release to release.

use crate::isa::riscv::{Decoded, Isa, Positions, Predicate, Variant, VectorInst};
use crate::mir::{Constraint, Function, Inst, InstData, Reg, RegOperand};
use crate::target::{Generic, Opcode, Target};

/// From this release on, a mask is a register of class `vmv0` until just before register allocation.
const FIRST_WITH_VIRTUAL_MASKS: u32 = 21;

/// The opcode that does the same in the other release, where that may have another name.
pub(super) fn equivalent_opcode(from: Target, to: Target, inst: &InstData) -> Option<Opcode> {
    let discards_length = inst.reg(0).is_some_and(|result| result.reg.phys() == from.reg("x0"));
    let other_name = match from.opcode_name(inst.opcode) {
        "PseudoVSETVLIX0" if discards_length => to.opcode("PseudoVSETVLIX0X0"),
        name @ "PseudoVSETVLIX0X0" => to.opcode(name).or(to.opcode("PseudoVSETVLIX0")),
        _ => None,
    };
    other_name.or_else(|| Some(vector_pair(from, to, inst)?.1.opcode))
}

pub(super) fn move_operands(from: Target, old: &InstData, to: Target, new: &mut InstData) -> Option<()> {
    if let Some((was, is)) = vector_pair(from, to, old) {
        return rearrange(new, was.at, is.at);
    }
    match (predicate(from, old), predicate(to, new)) {
        (None, None) => (from.desc(old.opcode).operands.len() == to.desc(new.opcode).operands.len()).then_some(()),
        (was, is) => move_predicate(new, was?, is?),
    }
}

fn predicate(target: Target, inst: &InstData) -> Option<Predicate> {
    if let Decoded::Scalar(row) = Isa::of(target).decode(inst.opcode)? { row.predicate } else { None }
}

fn move_predicate(inst: &mut InstData, old: Predicate, new: Predicate) -> Option<()> {
    let code = old.codes.iter().position(|&code| Some(code) == inst.imm(old.condition))?;
    // The compared values, the condition and the result otherwise, beside the sources.
    let uses = inst.operands.get_mut(1..5 + old.source_count)?;
    uses.copy_from_slice(&old.reordered(&new, uses));
    inst.operands[new.condition] = new.codes[code].into();
    Some(())
}

/// The pseudos that mean the same in the two releases.
fn vector_pair(from: Target, to: Target, inst: &InstData) -> Option<(&'static VectorInst, &'static VectorInst)> {
    let old = Isa::of(from).vector(inst.opcode)?;
    let isa = Isa::of(to);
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

/// Passes masks as the release of `function`, which was written for `from`, expects.
pub(super) fn move_masks(from: Target, function: &mut Function) {
    let has_virtual_masks = |target: Target| target.llvm() >= FIRST_WITH_VIRTUAL_MASKS;
    match (has_virtual_masks(from), has_virtual_masks(function.target())) {
        (true, false) => copy_masks_to_v0(function),
        (false, true) if function.is_ssa() => keep_masks_virtual(function),
        _ => None,
    };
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
