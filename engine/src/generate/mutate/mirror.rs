//! Repeats instructions with two sources exchanged, which a pass may wrongly take for the same computation.

use arbitrary::Unstructured;

use super::site::{self, pick};
use super::{insert, observe, operands};
use crate::generate::Choose;
use crate::mir::{Function, Inst, RegOperand};
use crate::target::InstFlags;

/// Each commutable instruction of a function in SSA form may get a mirror image, whose result is observed.
pub(super) fn commutable(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let is_site = |&inst: &Inst| function.desc(inst).is(InstFlags::COMMUTABLE) && site::is_repeatable(function, inst);
    let sites: Vec<_> = function.all_insts().filter(is_site).collect();
    let added = sites.into_iter().filter(|&inst| u.chance(70) && one(function, inst, u).is_some());
    (added.count() > 0).then_some(())
}

fn one(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let pairs = operands::pairs(function, inst);
    let is_untied = |index| function.tied_def(inst, index).is_none();
    let can_exchange = |&(a, b): &(usize, usize)| a < b && pairs.contains(&(b, a)) && is_untied(a) && is_untied(b);
    let (a, b) = pick(u, pairs.iter().copied().filter(can_exchange))?;
    // It would overwrite the physical register between the original and its readers.
    function[inst].defs().all(|def| def.reg.virt().is_some()).then_some(())?;
    let mut mirror = insert::twin_with_new_results(function, inst)?;
    mirror.operands.swap(a, b);
    // On AMDGPU a source's modifiers come just before it.
    let is_modifier =
        |index: usize| mirror.imm(index).is_some() && function.target().operand_class(mirror.opcode, index).is_none();
    if is_modifier(a - 1) && is_modifier(b - 1) && u.chance(70) {
        mirror.operands.swap(a - 1, b - 1);
    }
    let result = RegOperand::read(mirror.defs().next()?.reg);
    site::insert_before(function, inst, mirror)?;
    observe::value(function, function.block_of(inst)?, result)
}
