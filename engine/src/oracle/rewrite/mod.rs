//! What a pass changed in a function, and which of those changes made it wrong.

mod describe;
mod edits;
mod hazards;
mod localise;
mod vectors;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::interp::Witness;
use crate::mir::{Function, MemFlags, VReg, VRegName};

/// The rewrite that a witness exposes.
pub(super) struct Culprit {
    /// Without widths or register numbers.
    pub phrases: BTreeSet<String>,
    pub edits_a_volatile_access: bool,
}

/// The registers of `after` must have the names that they have in `before`.
pub(super) fn culprit(before: &Function, after: &Function, witness: &Witness) -> Culprit {
    let diff = edits::Diff::new(before, after);
    let edits = localise::essential_edits(&diff, witness);
    let mut phrases = describe::phrases(&diff, &edits);
    phrases.extend(hazards::phrases(&diff, &edits));
    let mut accesses =
        edits.iter().filter_map(|&row| diff.inst(row)).flat_map(|(function, inst)| &function[inst].memory);
    Culprit { phrases, edits_a_volatile_access: accesses.any(|access| access.flags.contains(MemFlags::VOLATILE)) }
}

/// Gives the registers of llc's output the numbers that they had in its input.
///
/// llc numbers registers in the order in which its reader meets them. Named ones keep their names.
pub(super) fn restore_names(before: &Function, after: &mut Function) {
    let listed =
        before.vregs().filter(|&reg| before[reg].declared || before[reg].hint.is_some() || before[reg].flags.is_some());
    let listed: Vec<_> = listed.filter(|&reg| matches!(before[reg].name, VRegName::Number(_))).collect();
    let live_ins = before.header.live_ins.iter().filter_map(|live_in| live_in.1);
    let operands = before.all_insts().flat_map(|inst| before[inst].regs()).filter_map(|operand| operand.reg.virt());
    let mut seen = SecondaryMap::<VReg, bool>::new();
    let met =
        listed.into_iter().chain(live_ins).chain(operands).filter(|&reg| !std::mem::replace(&mut seen[reg], true));
    let number = |reg: VReg| if let VRegName::Number(number) = before[reg].name { Some(number) } else { None };
    let numbers: Vec<_> = met.map(number).collect();
    let fresh = numbers.iter().flatten().max().map_or(0, |highest| highest + 1);

    for reg in after.vregs() {
        if let VRegName::Number(given) = after[reg].name {
            let own = numbers.get(given as usize).copied().flatten();
            after[reg].name =
                VRegName::Number(own.unwrap_or(fresh.saturating_add(given.saturating_sub(numbers.len() as u32))));
            after[reg].declared = false;
        }
    }
}
