//! Forgets what dead physical vector registers hold.
//!
//! After allocation an instruction may read a group of which only a part is live. The rest holds
//! leftovers that any pass may change, so in the reference they must not count as defined.

use super::registers::{Place, Registers};
use crate::mir::{Block, Function, InstData, Property, RegFlags};
use crate::target::PhysReg;

/// Bit N stands for `$vN`.
fn vector_set(regs: &Registers, reg: PhysReg) -> u64 {
    match regs.architecture.place(reg) {
        Some(Place::Vector { first, count }) => ((1 << count) - 1) << first,
        _ => 0,
    }
}

pub(super) fn named_vectors(regs: &Registers, function: &Function) -> u64 {
    let named = function.all_insts().flat_map(|inst| function[inst].regs()).filter_map(|operand| operand.reg.phys());
    named.fold(0, |set, reg| set | vector_set(regs, reg))
}

fn forget(regs: &mut Registers, mut set: u64) {
    while set != 0 {
        regs.forget(Place::Vector { first: set.trailing_zeros() as usize, count: 1 });
        set &= set - 1;
    }
}

pub(super) fn forget_after(regs: &mut Registers, inst: &InstData) {
    let (mut ended, mut defined) = (0, 0);
    for operand in inst.regs() {
        let set = operand.reg.phys().map_or(0, |reg| vector_set(regs, reg));
        if operand.has(RegFlags::KILL | RegFlags::DEAD) {
            ended |= set;
        } else if operand.is_def() {
            defined |= set;
        }
    }
    forget(regs, ended & !defined);
}

pub(super) fn forget_on_entry(regs: &mut Registers, function: &Function, block: Block, named: u64) {
    if !function.header.is(Property::TracksRegLiveness) {
        return;
    }
    let (target, mut live) = (function.target(), 0);
    for live_in in &function[block].live_ins {
        live |= vector_set(regs, live_in.reg);
        let Some(lanes) = live_in.lanes else { continue };
        for (_, part) in target.sub_regs(live_in.reg).filter(|&(index, _)| target.sub_lanes(index) & lanes == 0) {
            let is_listed = function[block].live_ins.iter().any(|other| other.reg == part);
            live &= if is_listed { u64::MAX } else { !vector_set(regs, part) };
        }
    }
    forget(regs, named & !live);
}
