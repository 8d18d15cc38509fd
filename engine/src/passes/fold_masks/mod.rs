//! `riscv-fold-masks`: drops masks that are all ones.
//!
//! A mask is all ones if it is a copy of a `VMSET`'s result, in a `vmv0` register or in `$v0` since
//! a point in the same block. The `VMSET`'s length and width do not matter: its tail is undefined,
//! so it may be taken for ones. Under such a mask:
//!
//! - **A masked pseudo becomes the unmasked one.** No element is inactive, so the mask policy has no
//!   effect. A compare also loses its passthru and policy, because a mask's tail is always agnostic.
//! - **`vmerge passthru, false, true` becomes `vmv.v.v false, true`**, tail undisturbed, if the
//!   passthru is `$noreg` or the same value as `false`. The body comes from `true` either way, and
//!   the tail was undefined or came from that value.
//!
//! Neither result needs to stay out of `$v0` any more, so its class and its passthru's are widened
//! as far as their other operands allow.

mod classes;
mod opcodes;
mod values;

use self::classes::Demands;
use self::opcodes::{Fold, Opcodes};
use self::values::{Origin, Values};
use super::{Context, Guards, Kinds, Outcome};
use crate::analysis::writes_physical;
use crate::faults;
use crate::mir::{Function, Inst, InstData, Operand, Reg, RegOperand};

const TAIL_AND_MASK_UNDISTURBED: i64 = 0;
const TAIL_AGNOSTIC: i64 = 1;

/// The operands of a vmerge.
const MERGE_PASSTHRU: usize = 1;
const MERGE_FALSE: usize = 2;

pub(super) fn run(function: &mut Function, context: &mut Context) -> Outcome {
    let opcodes = Opcodes::of(function.target());
    let folds = find_folds(function, opcodes, &mut context.guards);
    if folds.is_empty() {
        return Outcome::Unchanged;
    }
    let mut demands = Demands::new(function);
    for (inst, fold) in folds {
        demands.withdraw(function, inst);
        apply(&mut function[inst], fold);
        demands.add(function, inst);
        let passthru = usize::from(function.desc(inst).defs);
        let tied = function.tied_def(inst, passthru).map(|_| passthru);
        for index in [Some(0), tied].into_iter().flatten() {
            if let Some(reg) = function[inst].operands[index].vreg() {
                demands.widen(function, reg);
            }
        }
    }
    let wrongly = if faults::planted("fold-masks-claims-intervals") { Kinds::all() } else { Kinds::empty() };
    Outcome::Changed { preserved: Kinds::CONTROL_FLOW | wrongly }
}

fn find_folds(function: &Function, opcodes: &Opcodes, guards: &mut Guards) -> Vec<(Inst, Fold)> {
    let mut values = Values::new(function);
    let mut folds = Vec::new();
    for &block in function.blocks() {
        let mut v0_is_ones = false;
        for inst in function.insts(block) {
            let data = &function[inst];
            let mut is_ones = |operand: Option<&RegOperand>| match operand.and_then(|mask| values.of(mask)) {
                Some(value) => matches!(value.origin, Origin::Def(def, _) if opcodes.is_vmset(function[def].opcode)),
                None => false,
            };
            let fold = opcodes.fold(data.opcode).filter(|fold| {
                let mask = data.reg(fold.mask.into());
                let in_v0 = mask.is_some_and(|mask| mask.reg == Reg::Phys(opcodes.v0));
                data.explicit().len() == function.desc(inst).operands.len()
                    && if in_v0 { v0_is_ones } else { is_ones(mask) }
            });
            if writes_physical(function, inst, opcodes.v0) {
                let is_copy = function.is_copy(inst) && data.reg(0).is_some_and(|def| def.reg == opcodes.v0.into());
                v0_is_ones &= faults::planted("fold-masks-stale-v0");
                v0_is_ones |= is_copy && is_ones(data.reg(1));
            }
            let fold = fold.filter(|fold| !fold.is_merge || check_merge(data, &mut values, guards).is_some());
            folds.extend(fold.map(|fold| (inst, fold)));
        }
    }
    folds
}

/// Whether a vmerge's false operand can stand in for its passthru.
fn check_merge(merge: &InstData, values: &mut Values, guards: &mut Guards) -> Option<()> {
    let (passthru, other) = (merge.reg(MERGE_PASSTHRU)?, merge.reg(MERGE_FALSE)?);
    let can_be_tied = other.reg.phys().is_none() && merge.operands[0].vreg().is_some();
    guards.require(Guards::UNUSUAL_OPERANDS, can_be_tied)?;
    if passthru.reg == Reg::None || faults::planted("fold-masks-other-passthru") {
        return Some(());
    }
    let passthru = values.of(passthru)?;
    let other = values.of(other).filter(|other| other.origin.is_same_register(passthru.origin))?;
    let same_part = passthru.bits == other.bits || faults::planted("fold-masks-ignores-subregister");
    let is_as_defined = passthru.is_undef || !other.is_undef;
    guards.require(Guards::PASSTHRU_DIFFERS, passthru.origin == other.origin && same_part && is_as_defined)
}

fn apply(inst: &mut InstData, fold: Fold) {
    let mut end = inst.explicit().len();
    if fold.is_merge {
        let policy =
            if faults::planted("fold-masks-agnostic-tail") { TAIL_AGNOSTIC } else { TAIL_AND_MASK_UNDISTURBED };
        inst.operands.insert(end, Operand::Imm(policy));
        end += 1;
    }
    if fold.drops_policy {
        inst.operands.remove(end - 1);
    }
    inst.operands.remove(fold.mask.into());
    if fold.drops_passthru {
        inst.operands.remove(1);
    }
    inst.opcode = fold.opcode;
}
