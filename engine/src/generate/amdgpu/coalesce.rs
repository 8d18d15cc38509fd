//! Removes most copies between virtual registers, which gives registers several definitions.
//!
//! Registers are merged only across a copy, so each live range stays connected, as LLVM demands
//! of a function that has live intervals.

use arbitrary::Unstructured;
use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;

use crate::analysis::{Cfg, DefUse, Liveness};
use crate::generate::Choose;
use crate::mir::{Constraint, Function, Inst, RegFlags, RegOperand, VReg};

/// The percentage of copies that are left although they could go.
const KEPT: u32 = 12;

/// The destination and the source of a copy between virtual registers, if the source is a whole one.
fn as_copy(function: &Function, inst: Inst) -> Option<(RegOperand, VReg, VReg)> {
    let (to, from) = (*function[inst].reg(0)?, function[inst].reg(1)?);
    (function.is_copy(inst) && from.sub.is_none()).then_some((to, to.reg.virt()?, from.reg.virt()?))
}

/// Removes the copies and PHIs of an SSA function that lead nowhere. Their registers would fall into pieces.
pub(super) fn remove_unread_copies(function: &mut Function) {
    let sites = DefUse::new(function);
    let (copies, mut needed): (Vec<_>, Vec<_>) =
        function.all_insts().partition(|&inst| function.is_copy(inst) || function.is_phi(inst));
    let is_virtual = |inst: Inst| function[inst].defs().all(|def| def.reg.virt().is_some());
    needed.extend(copies.iter().filter(|&&copy| !is_virtual(copy)));
    let mut is_needed = FixedBitSet::with_capacity(function.inst_capacity());
    while let Some(inst) = needed.pop() {
        if !is_needed.put(inst.index()) {
            needed.extend(function[inst].uses().filter_map(|operand| sites.only_def(operand.reg.virt()?)));
        }
    }
    copies.into_iter().filter(|copy| !is_needed[copy.index()]).for_each(|copy| function.remove(copy));
}

/// Where a value is computed only to be copied into a part of a tuple, computes it there.
pub(super) fn define_parts_in_place(function: &mut Function, u: &mut Unstructured) {
    let (target, sites) = (function.target(), DefUse::new(function));
    for copy in function.all_insts().collect::<Vec<_>>() {
        let Some((to, tuple, part)) = as_copy(function, copy) else { continue };
        let (Some(index), Some(producer)) = (to.sub, sites.only_def(part)) else { continue };
        let classes =
            function[tuple].class().and_then(|class| target.sub_class(class, index)).zip(function[part].class());
        let mut earlier = std::iter::successors(function.previous_inst(copy), |&inst| function.previous_inst(inst));
        let nearest = earlier.find(|&inst| inst == producer || function[inst].regs().any(|reg| reg.reg == to.reg));
        if sites.uses(part).len() == 1
            && nearest == Some(producer)
            && function[producer].reg(0).is_some_and(|result| result.reg == part.into() && result.sub.is_none())
            && !function[producer].regs().any(|reg| reg.has(RegFlags::EARLY_CLOBBER) || reg.reg == to.reg)
            && classes.is_some_and(|(inner, outer)| target.is_subclass(inner, outer))
            && !u.chance(KEPT)
        {
            function[producer].operands[0] = to.into();
            function.remove(copy);
        }
    }
}

pub(super) fn coalesce(function: &mut Function, u: &mut Unstructured) {
    let mut conflicts = Conflicts::new(function);
    let mut merged_into = SecondaryMap::<VReg, Option<VReg>>::with_capacity(function.vregs().len());
    let leader =
        |merged_into: &SecondaryMap<_, _>, reg| std::iter::successors(Some(reg), |&reg| merged_into[reg]).last();
    let insts: Vec<_> = function.all_insts().collect();
    for &inst in &insts {
        let Some((_, to, from)) = as_copy(function, inst).filter(|copy| copy.0.sub.is_none()) else { continue };
        let (Some(to), Some(from)) = (leader(&merged_into, to), leader(&merged_into, from)) else { continue };
        let classes = function[to].class().zip(function[from].class());
        let common = classes.and_then(|(a, b)| function.target().common_subclass(a, b));
        if to == from {
            function.remove(inst);
        } else if let Some(class) = common.filter(|_| !conflicts.between(to, from) && !u.chance(KEPT)) {
            conflicts.merge(to, from);
            merged_into[to] = Some(from);
            function[from].constraint = Constraint::Class(class);
            function.remove(inst);
        }
    }
    for inst in insts {
        for operand in function[inst].regs_mut() {
            if let Some(reg) = operand.reg.virt().and_then(|reg| leader(&merged_into, reg)) {
                operand.reg = reg.into();
            }
        }
        if as_copy(function, inst).is_some_and(|(result, to, from)| to == from && result.sub.is_none()) {
            function.remove(inst);
        }
    }
}

/// Which registers hold different values at the same time: a symmetric matrix of bits.
struct Conflicts {
    bits: FixedBitSet,
    count: usize,
}

impl Conflicts {
    fn new(function: &Function) -> Conflicts {
        let (count, liveness) = (function.vregs().len(), Liveness::new(function, &Cfg::new(function)));
        let mut conflicts = Conflicts { bits: FixedBitSet::with_capacity(count * count), count };
        let mut live = FixedBitSet::with_capacity(count);
        let index = |operand: &RegOperand| operand.reg.virt().map(VReg::index);
        for &block in function.blocks() {
            live.clear();
            live.extend(liveness.live_out(block).iter().map(|reg| reg.index()));
            for inst in function.insts(block).rev() {
                let data = &function[inst];
                let same = as_copy(function, inst).filter(|copy| copy.0.sub.is_none()).map(|copy| copy.2.index());
                if data.defs().any(|def| def.has(RegFlags::EARLY_CLOBBER)) {
                    live.extend(data.uses().filter_map(index));
                }
                live.extend(data.defs().filter_map(index));
                for def in data.defs().filter_map(index) {
                    live.ones().filter(|&other| Some(other) != same).for_each(|other| conflicts.add(def, other));
                }
                data.defs().filter_map(index).for_each(|def| live.remove(def));
                live.extend(data.regs().filter(|operand| operand.reads()).filter_map(index));
            }
        }
        conflicts
    }

    fn add(&mut self, a: usize, b: usize) {
        self.bits.insert(a * self.count + b);
        self.bits.insert(b * self.count + a);
    }

    fn between(&self, a: VReg, b: VReg) -> bool {
        self.bits[a.index() * self.count + b.index()]
    }

    /// Gives the conflicts of `reg` to `leader` too.
    fn merge(&mut self, reg: VReg, leader: VReg) {
        for other in 0..self.count {
            if self.bits[reg.index() * self.count + other] {
                self.add(leader.index(), other);
            }
        }
    }
}
