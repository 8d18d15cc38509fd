//! AMDGPU's structured control flow, whose pseudo instructions only make sense together.
//!
//! `SI_IF`, `SI_ELSE` and `SI_LOOP` set lanes aside in a mask, and `SI_END_CF` brings them back.

use cranelift_entity::SecondaryMap;

use super::Edit;
use crate::analysis::DefUse;
use crate::faults;
use crate::mir::{Block, Function, Inst, InstData, Operand, RegFlags, VReg};

/// The mask in which `inst` sets lanes aside.
fn saved_mask(f: &Function, inst: Inst) -> Option<VReg> {
    let saves = f.is_terminator(inst) && matches!(f.opcode_name(inst), "SI_IF" | "SI_ELSE" | "SI_LOOP");
    f[inst].operands.first().filter(|_| saves).and_then(Operand::vreg)
}

pub(in crate::reduce) fn is_structured(f: &Function) -> bool {
    f.all_insts().any(|inst| saved_mask(f, inst).is_some())
}

fn only_moves(f: &Function, inst: Inst) -> bool {
    f.is_phi(inst) || f.is_copy(inst)
}

/// The registers that carry lanes which are set aside.
pub(in crate::reduce) struct LaneMasks(SecondaryMap<VReg, bool>);

impl LaneMasks {
    pub fn new(f: &Function) -> LaneMasks {
        let mut masks = SecondaryMap::new();
        let mut pending: Vec<_> = f.all_insts().filter_map(|inst| saved_mask(f, inst)).collect();
        let Some(chains) = (!pending.is_empty()).then(|| DefUse::new(f)) else { return LaneMasks(masks) };
        while let Some(reg) = pending.pop() {
            if std::mem::replace(&mut masks[reg], true) {
                continue;
            }
            for inst in chains.defs(reg).iter().map(|site| site.inst) {
                if only_moves(f, inst) {
                    pending.extend(f[inst].operands.iter().filter_map(Operand::vreg));
                } else if f.opcode_name(inst) == "SI_IF_BREAK" {
                    pending.extend(f[inst].operands.get(2).and_then(Operand::vreg));
                }
            }
            // A loop's first mask is a plain zero, which other values may copy as well.
            if chains.only_def(reg).is_none_or(|inst| f[inst].uses().next().is_some()) {
                let moves = chains.uses(reg).iter().filter(|site| only_moves(f, site.inst));
                pending.extend(moves.filter_map(|site| f[site.inst].operands.first()?.vreg()));
            }
        }
        LaneMasks(masks)
    }

    pub fn contains(&self, reg: VReg) -> bool {
        self.0[reg]
    }

    /// Whether `inst` computes a mask or brings its lanes back.
    pub fn depend_on(&self, f: &Function, inst: Inst) -> bool {
        let restores = f.opcode_name(inst) == "SI_END_CF";
        let mut operands = f[inst].regs().filter(|operand| restores || operand.is_def());
        operands.any(|operand| operand.reg.virt().is_some_and(|reg| self.0[reg]))
    }
}

/// Pairs up what is left after the branches in `removed` were taken from their blocks.
///
/// The `SI_END_CF` of a removed branch goes with it. Without its `SI_IF`, an `SI_ELSE` becomes an
/// `SI_IF` on the same condition; without its `SI_ELSE`, an `SI_IF` ends where that stood.
pub(super) fn repair(edit: &mut Edit, removed: &[(Block, Inst)]) {
    let masks: Vec<_> = removed.iter().filter_map(|&(b, inst)| Some((b, inst, saved_mask(edit.f, inst)?))).collect();
    if masks.is_empty() || faults::planted("reduce-leaves-end-cf") {
        return;
    }
    let target = edit.f.target();
    let Some((si_if, si_end_cf)) = target.opcode("SI_IF").zip(target.opcode("SI_END_CF")) else { return };
    for &(block, inst, _) in &masks {
        if let Some(from_if) = edit.f[inst].operands.get(1).and_then(Operand::vreg)
            && edit.f.opcode_name(inst) == "SI_ELSE"
        {
            let mut end = InstData::build(target, si_end_cf, [from_if.into()]);
            end.regs_mut().filter(|operand| operand.is_def()).for_each(|def| def.flags |= RegFlags::DEAD);
            edit.f.insert(block, edit.f.first_non_phi(block), end);
        }
    }

    let chains = DefUse::new(edit.f);
    let mut followed = SecondaryMap::<VReg, bool>::new();
    for (_, branch, mask) in masks {
        let mut pending = vec![mask];
        while let Some(reg) = pending.pop() {
            if std::mem::replace(&mut followed[reg], true) {
                continue;
            }
            for user in chains.uses(reg).iter().map(|site| site.inst) {
                match (edit.f.opcode_name(user), edit.f[branch].operands.get(1).copied()) {
                    ("SI_END_CF", _) => edit.remove(user),
                    ("SI_ELSE", Some(condition @ Operand::Reg(_))) if edit.f[user].operands.len() > 1 => {
                        (edit.f[user].opcode, edit.f[user].operands[1]) = (si_if, condition);
                        condition.vreg().into_iter().for_each(|reg| edit.extend(reg));
                    }
                    _ if only_moves(edit.f, user) => pending.extend(edit.f[user].operands[0].vreg()),
                    _ => {}
                }
            }
        }
    }
}
