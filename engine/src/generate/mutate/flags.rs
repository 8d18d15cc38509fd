//! Mutations that change only flags.

use arbitrary::Unstructured;

use super::site::{self, pick};
use crate::analysis::recompute_kill_and_dead_flags;
use crate::mir::{Function, Inst, MemFlags, MiFlags, Property, RegFlags};

/// The promises that an operation can make, by a word in its opcode.
const PROMISES: [(&[&str], MiFlags); 4] = [
    (&["ADD", "SUB", "MUL", "SLLI", "SHL", "LSHL"], MiFlags::NSW),
    (&["ADD", "SUB", "MUL", "SLLI", "SHL", "LSHL"], MiFlags::NUW),
    (&["OR", "ORI"], MiFlags::DISJOINT),
    (&["SRLI", "SRAI", "LSHR", "ASHR"], MiFlags::EXACT),
];

/// An access becomes volatile or stops being so, or an operation makes or drops a promise.
pub(super) fn instruction(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let name = function.opcode_name(inst);
    let data = &mut function[inst];
    if let Some(memory) = data.memory.first_mut() {
        memory.flags -= MemFlags::INVARIANT;
        memory.flags.toggle(MemFlags::VOLATILE);
        return Some(());
    }
    let is_float = name.split('_').any(|word| matches!(word, "F16" | "F32" | "F64"));
    let applies = |words: &[&str]| !is_float && name.split('_').any(|word| words.contains(&word));
    let promises = PROMISES.iter().filter(|row| applies(row.0)).map(|row| row.1);
    data.flags.toggle(pick(u, promises.chain(data.flags.iter()))?);
    Some(())
}

/// A function with kill flags loses them, and one without gets exact ones.
pub(super) fn liveness(function: &mut Function, _: Inst, _: &mut Unstructured) -> Option<()> {
    let kills =
        |function: &Function| function.all_insts().any(|inst| function[inst].regs().any(|reg| reg.has(RegFlags::KILL)));
    if kills(function) {
        site::edit_registers(function, |reg| reg.flags -= RegFlags::KILL);
        return Some(());
    }
    function.header.is(Property::TracksRegLiveness).then_some(())?;
    recompute_kill_and_dead_flags(function);
    kills(function).then_some(())
}
