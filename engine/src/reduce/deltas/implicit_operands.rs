//! Removes extra implicit uses, such as the values that a return observes, and the producers that only they needed.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Inst};
use crate::reduce::edit::{Cascade, Edit, Fill, is_in_bundle};
use crate::target::Generic;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "implicit-operands",
    summary: "removes implicit uses that the opcode does not have, with all that only they need",
    steps: &[Step::exact(remove)],
};

/// The implicit operands that `inst` can lose. Reserved registers stay: a pass added them for their meaning.
pub(super) fn extra(f: &Function, inst: Inst) -> Vec<usize> {
    // Ties and inline assembly refer to operands by position.
    let is_positional = matches!(f.generic(inst), Some(Generic::InlineAsm | Generic::InlineAsmBr))
        || f[inst].regs().any(|operand| operand.tied_def.is_some());
    if is_positional || is_in_bundle(f, inst) {
        return Vec::new();
    }
    let (target, desc) = (f.target(), f.desc(inst));
    let is_extra = |&index: &usize| {
        f[inst].reg(index).filter(|operand| operand.is_implicit()).is_some_and(|operand| {
            let own = if operand.is_def() { &desc.implicit_defs } else { &desc.implicit_uses };
            let is_own = |reg| own.iter().any(|&other| target.overlap(reg, other));
            operand.reg.phys().is_none_or(|reg| !is_own(reg) && !target.is_reserved(reg))
        })
    };
    (0..f[inst].operands.len()).filter(is_extra).collect()
}

fn remove(f: &mut Function, chunk: &mut Chunk) {
    let operands = f.all_insts().flat_map(|inst| extra(f, inst).into_iter().map(move |index| (inst, index)));
    let uses =
        chunk.select(operands.filter(|&(inst, index)| f[inst].reg(index).is_some_and(|operand| operand.is_use())));
    if !uses.is_empty() {
        let edit = Edit::new(f, Fill::Defined, Cascade::Yes);
        uses.into_iter().rev().for_each(|(inst, index)| _ = edit.f[inst].operands.remove(index));
        edit.finish();
    }
}
