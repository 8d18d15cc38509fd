//! Moving an instruction within its region, as a scheduler does.

use super::regions::Point;
use super::{Position, Refusal, Rematerializer};
use crate::analysis::{operand_lanes, operands_naming, writes_physical};
use crate::faults;
use crate::mir::{Inst, MiFlags, RegFlags, RegOperand, VReg};
use crate::target::{Generic, InstFlags};

/// A register whose `undef` flag belongs on another of its partial definitions after a move.
struct Reopening {
    reg: VReg,
    old_first: Inst,
    new_first: Inst,
}

impl Rematerializer {
    /// Moves `inst` to `position` in its own region, and brings the live intervals up to date.
    /// Definitions of different parts of a register may change places.
    pub fn move_inst(&mut self, inst: Inst, position: Position) -> Result<(), Refusal> {
        let point = self.resolve(position)?;
        if self.region_of(inst) != Some(point.region) {
            return Err(Refusal::BadPosition);
        }
        self.move_to(inst, point)
    }

    pub(super) fn move_to(&mut self, inst: Inst, point: Point) -> Result<(), Refusal> {
        let function = &self.function;
        let is_down = self.precedes(inst, point);
        let (start, end) = if is_down { (function.next_inst(inst), point.before) } else { (point.before, Some(inst)) };
        let following = std::iter::successors(start, |&inst| function.next_inst(inst));
        let crossed: Vec<Inst> = following.take_while(|&other| Some(other) != end).collect();
        if let Some(&other) = crossed.iter().find(|&&other| self.pins(inst, other) || self.pins(other, inst)) {
            return Err(Refusal::Dependence(other));
        }
        let mut regs: Vec<VReg> = function[inst].regs().filter_map(|operand| operand.reg.virt()).collect();
        regs.sort_unstable();
        regs.dedup();
        let reopenings = regs.iter().filter_map(|&reg| self.reopening(reg, inst, &crossed, is_down).transpose());
        let reopenings = reopenings.collect::<Result<Vec<_>, _>>()?;

        if !crossed.is_empty() {
            regs.iter().for_each(|&reg| self.clear_flags(reg));
            self.relocate(inst, point.before);
        }
        reopenings.into_iter().for_each(|reopening| self.reopen(reopening));
        self.refresh_intervals();
        Ok(())
    }

    /// Whether something that `a` does keeps `b` from crossing it.
    fn pins(&self, a: Inst, b: Inst) -> bool {
        let function = &self.function;
        let is_disturbed = |operand: &RegOperand| {
            if let Some(reg) = operand.reg.virt() {
                let lanes = if self.candidate_of[reg].is_some() { !0 } else { operand_lanes(function, operand) };
                operands_naming(&function[a], reg).any(|def| def.is_def() && operand_lanes(function, def) & lanes != 0)
            } else {
                let killed = function[a].uses().filter(|other| other.has(RegFlags::KILL));
                let mut killed = killed.filter_map(|other| other.reg.phys());
                operand.reg.phys().is_some_and(|reg| {
                    writes_physical(function, a, reg) || killed.any(|other| function.target().overlap(reg, other))
                })
            }
        };
        self.lanes.writes_exec(function, a)
            || (self.has_effects(a) && self.has_effects(b))
            || function[b].regs().any(is_disturbed)
    }

    fn has_effects(&self, inst: Inst) -> bool {
        let desc = self.function.desc(inst);
        desc.is(InstFlags::SIDE_EFFECTS | InstFlags::CALL | InstFlags::MAY_LOAD | InstFlags::MAY_STORE)
            || (desc.is(InstFlags::MAY_RAISE_FP_EXCEPTION)
                && !self.function[inst].flags.contains(MiFlags::NO_FP_EXCEPT))
            || matches!(self.function.generic(inst), Some(Generic::InlineAsm | Generic::EhLabel))
    }

    /// An `undef` definition discards the other lanes, so it must come first among those that name
    /// `reg`. It can give that place only to another definition.
    fn reopening(&self, reg: VReg, inst: Inst, crossed: &[Inst], is_down: bool) -> Result<Option<Reopening>, Refusal> {
        let operands = |inst| operands_naming(&self.function[inst], reg);
        let opens = |inst| operands(inst).any(|operand| operand.is_def() && operand.has(RegFlags::UNDEF));
        let only_defines = |inst| operands(inst).all(RegOperand::is_def);
        let mut others = crossed.iter().copied().filter(|&other| operands(other).next().is_some());
        let Some(other) = others.next() else { return Ok(None) };
        if let Some(later) = others.find(|&later| opens(later)) {
            return Err(Refusal::Dependence(later));
        }
        let (old_first, new_first) = if is_down { (inst, other) } else { (other, inst) };
        match (opens(old_first), opens(new_first)) {
            (false, false) => Ok(None),
            (true, false) if only_defines(old_first) && only_defines(new_first) => {
                Ok(Some(Reopening { reg, old_first, new_first }))
            }
            _ => Err(Refusal::Dependence(other)),
        }
    }

    fn reopen(&mut self, Reopening { reg, old_first, new_first }: Reopening) {
        self.set_undef(new_first, reg, true);
        self.set_undef(old_first, reg, false);
        self.refresh_intervals();
        // It keeps its flag if nothing reads the lanes that are now defined above it.
        let function = &self.function;
        let own = operands_naming(&function[old_first], reg).fold(0, |own, def| own | operand_lanes(function, def));
        let is_live = |range| self.intervals.is_live_after(function, range, old_first);
        if !self.intervals.interval(reg).ranges(!own).any(is_live) || faults::planted("remat-move-keeps-undef") {
            self.set_undef(old_first, reg, true);
        }
    }

    fn set_undef(&mut self, inst: Inst, reg: VReg, is_undef: bool) {
        self.rewrite(inst, |operand| {
            if operand.reg == reg.into() {
                operand.flags.set(RegFlags::UNDEF, is_undef);
            }
        });
    }
}
