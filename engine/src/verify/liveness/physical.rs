//! Physical registers, followed through one block from its live-ins.
//!
//! As in LLVM, a register counts as holding a value when any part of it does.

use fixedbitset::FixedBitSet;

use super::reserved::Exempt;
use crate::mir::{Block, Function, Inst, RegMask};
use crate::target::{PhysReg, Target};
use crate::verify::Rule;
use crate::verify::checker::{Checker, has_hidden_entry};

pub(super) struct Physical<'a> {
    function: &'a Function,
    live: FixedBitSet,
    /// Every live register, and perhaps others, so that no step has to visit the whole set.
    candidates: Vec<PhysReg>,
    exempt: Exempt<'a>,
}

fn with_parts(target: Target, reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    std::iter::once(reg).chain(target.sub_regs(reg).map(|sub| sub.1))
}

impl<'a> Physical<'a> {
    pub fn new(function: &'a Function) -> Physical<'a> {
        let live = FixedBitSet::with_capacity(function.target().reg_count());
        Physical { function, live, candidates: Vec::with_capacity(64), exempt: Exempt::new(function) }
    }

    pub fn enter(&mut self, block: Block) {
        self.candidates.drain(..).for_each(|reg| self.live.remove(reg.index()));
        self.function[block].live_ins.iter().for_each(|live_in| self.begin(live_in.reg));
    }

    pub fn begin(&mut self, reg: PhysReg) {
        self.candidates.extend(with_parts(self.function.target(), reg).filter(|part| !self.live.put(part.index())));
    }

    pub fn end(&mut self, reg: PhysReg) {
        with_parts(self.function.target(), reg).for_each(|part| self.live.remove(part.index()));
    }

    pub fn clobber(&mut self, mask: RegMask) {
        // Clearing each bit on the way drops repeated candidates.
        self.candidates.retain(|&reg| {
            let was_live = self.live.contains(reg.index());
            self.live.remove(reg.index());
            was_live && self.function.mask_preserves(mask, reg)
        });
        self.live.extend(self.candidates.iter().map(|reg| reg.index()));
    }

    pub fn read(&self, checker: &mut Checker, inst: Inst, reg: PhysReg) {
        let target = checker.target;
        // The read of the larger register is judged in its place.
        let covers = |larger| larger != reg && target.units(reg).all(|unit| target.units(larger).any(|u| u == unit));
        let implicit = self.function[inst].regs().filter(|operand| operand.is_implicit());
        if !(self.live.contains(reg.index())
            || self.exempt.may_be_reserved(reg)
            || with_parts(target, reg).any(|part| self.live.contains(part.index()))
            || implicit.filter_map(|operand| operand.reg.phys()).any(covers)
            || self.exempt.may_be_pristine(reg))
        {
            checker.report_reg(inst, Rule::UndefinedPhysical, reg);
        }
    }

    /// Checks the live-ins of `block`, and those of its successors against the state at its end.
    pub fn leave(&self, checker: &mut Checker, block: Block) {
        let (function, target, condition_code) = (self.function, checker.target, checker.facts.condition_code);
        if let Some(reg) = condition_code.filter(|reg| !self.live.contains(reg.index())) {
            for successor in function.successors(block) {
                if function[successor].live_ins.iter().any(|live_in| live_in.reg == reg) {
                    checker.report_reg(block, Rule::UndefinedLiveIn, reg);
                }
            }
        }
        if checker.census.allows_phis && function.entry() != Some(block) && !has_hidden_entry(function, block) {
            let allocatable = |reg| target.classes().any(|c| target.is_allocatable(c) && target.class_contains(c, reg));
            for reg in function[block].live_ins.iter().map(|live_in| live_in.reg) {
                if Some(reg) != condition_code && !self.exempt.may_be_reserved(reg) && allocatable(reg) {
                    checker.report_reg(block, Rule::AllocatableLiveIn, reg);
                }
            }
        }
    }
}
