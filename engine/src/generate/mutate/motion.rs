//! Mutations that put the parts of an idiom further apart.

use arbitrary::Unstructured;

use super::site::{self, pick};
use crate::analysis::{Cfg, DefUse, Dominators};
use crate::generate::Choose;
use crate::mir::{Function, Inst, Operand, Reg};

/// The block is cut in two before `inst`.
pub(super) fn split_block(function: &mut Function, inst: Inst, _: &mut Unstructured) -> Option<()> {
    let top = function.block_of(inst).filter(|_| function.previous_inst(inst).is_some())?;
    // The verifier notices a live-in that the new block reads, but not one that it passes on.
    function.successors(top).all(|successor| function[successor].live_ins.is_empty()).then_some(())?;

    let bottom = function.make_block();
    let mut order = function.blocks().to_vec();
    order.insert(function.block_position(top)? + 1, bottom);
    function.set_block_order(order);
    for moved in std::iter::successors(Some(inst), |&inst| function.next_inst(inst)).collect::<Vec<_>>() {
        function.remove(moved);
        function.place(moved, bottom, None);
    }
    function[bottom].successors = std::mem::take(&mut function[top].successors);
    function[top].successors.push(bottom.into());
    for phi in function.successors(bottom).flat_map(|successor| function.phis(successor)).collect::<Vec<_>>() {
        let from_top = function[phi].operands.iter_mut().filter(|operand| **operand == Operand::Block(top));
        from_top.for_each(|operand| *operand = bottom.into());
    }
    Some(())
}

/// `inst` sinks to its first use, or rises within its block or into the dominating one.
pub(super) fn move_instruction(function: &mut Function, inst: Inst, u: &mut Unstructured) -> Option<()> {
    let is_anywhere = |reg: Reg| reg.phys().is_none_or(|reg| site::is_state(function, reg));
    (function.is_ssa() && function[inst].regs().all(|operand| is_anywhere(operand.reg))).then_some(())?;
    let result = function[inst].defs().next()?.reg.virt()?;
    let is_plain = |&other: &Inst| site::is_plain(function, other);
    let next = match u.below(3) {
        0 => DefUse::new(function).uses(result).first().map(|site| site.inst).filter(is_plain)?,
        1 => pick(u, site::earlier_instructions(function, inst).filter(is_plain))?,
        _ => {
            let above = Dominators::new(function, &Cfg::new(function)).parent(function.block_of(inst)?)?;
            function.insts(above).rfind(is_plain)?
        }
    };
    let block = function.block_of(next).filter(|_| next != inst && function.next_inst(inst) != Some(next))?;
    for source in function[inst].uses().map(|source| source.reg).collect::<Vec<_>>() {
        site::keep_alive(function, source);
    }
    function.remove(inst);
    function.place(inst, block, Some(next));
    Some(())
}
