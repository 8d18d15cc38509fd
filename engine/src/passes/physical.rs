//! Where physical registers are read.

use crate::analysis::writes_physical;
use crate::mir::{Block, Function, Inst, RegOperand};
use crate::target::PhysReg;

impl Function {
    pub(super) fn overlaps(&self, operand: &RegOperand, reg: PhysReg) -> bool {
        operand.reg.phys().is_some_and(|named| self.target().overlap(named, reg))
    }

    /// Whether `inst` needs the value of some part of `reg`.
    pub(super) fn reads(&self, inst: Inst, reg: PhysReg) -> bool {
        self[inst].uses().any(|operand| operand.reads() && self.overlaps(operand, reg)) && !self.is_debug(inst)
    }

    /// Whether all of `reg` is among the live-ins of `block`.
    pub(super) fn is_live_in(&self, block: Block, reg: PhysReg) -> bool {
        let live = self[block].live_ins.iter().flat_map(|live_in| self.target().units(live_in.reg));
        self.target().units(reg).all(|unit| live.clone().any(|live| live == unit))
    }

    /// Whether some part of `reg` is among the live-ins of a successor.
    pub(super) fn is_live_out(&self, block: Block, reg: PhysReg) -> bool {
        let mut live_ins = self.successors(block).flat_map(|next| &self[next].live_ins);
        live_ins.any(|live_in| self.target().overlap(live_in.reg, reg))
    }

    /// Whether the next thing to happen to `reg` after `inst` may be a read.
    pub(super) fn is_live_after(&self, inst: Inst, reg: PhysReg) -> bool {
        let mut rest = std::iter::successors(self.next_inst(inst), |&inst| self.next_inst(inst));
        match rest.find(|&inst| self.reads(inst, reg) || writes_physical(self, inst, reg)) {
            Some(next) => self.reads(next, reg),
            None => self.block_of(inst).is_some_and(|block| self.is_live_out(block, reg)),
        }
    }
}
