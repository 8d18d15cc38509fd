//! Whether a value can be had at another place.
//!
//! Think of every register in SSA form. A copy reads the same SSA values as its source, so wherever
//! it dominates, it holds what the source would. Two things on AMDGPU escape that argument: a copy
//! is computed only for the lanes that are active at it, and lanes leave a divergent loop in
//! different iterations, each with the vector values of its own last one.

use rustc_hash::FxHashMap;

use super::lanes::Cycle;
use super::regions::Point;
use super::{Candidate, Refusal, Rematerializer};
use crate::analysis::{Value, operand_lanes, value_written, values_on_entry};
use crate::faults;
use crate::mir::{Block, Inst, RegOperand, VReg};

impl Rematerializer {
    /// Whether every path to `point` has executed `inst`.
    pub(super) fn dominates(&self, inst: Inst, point: Point) -> bool {
        match self.function.block_of(inst) {
            Some(block) if block == point.block => self.precedes(inst, point),
            Some(block) => self.dominators.dominates(block, point.block),
            None => false,
        }
    }

    /// For an instruction in the block of `point`.
    pub(super) fn precedes(&self, inst: Inst, point: Point) -> bool {
        point.before.is_none_or(|next| self.intervals.slots().precedes(inst, next))
    }

    fn point_of(&self, candidate: Candidate) -> Point {
        let data = &self.candidates[candidate];
        self.regions.point(data.region, Some(data.def))
    }

    /// Whether an instruction at `point` may read `candidate`.
    pub(super) fn check_readable(&self, candidate: Candidate, point: Point) -> Result<(), Refusal> {
        if !self.dominates(self.live_definition(candidate)?, point) {
            return Err(Refusal::Unavailable(self.register(candidate)));
        }
        // An original covers every lane that any user of the value needs.
        if self.origin(candidate) == candidate {
            return Ok(());
        }
        self.check_lanes(candidate, self.point_of(candidate), point)
    }

    /// Whether a copy of `candidate` at `def` is computed for the lanes that are active at `user`.
    pub(super) fn check_lanes(&self, candidate: Candidate, def: Point, user: Point) -> Result<(), Refusal> {
        let reg = self.register(candidate);
        let may_differ = self.lanes.is_per_lane(&self.function, reg) && !self.lanes.are_same(def, user);
        if may_differ && !faults::planted("remat-ignores-exec") { Err(Refusal::OtherLanes(reg)) } else { Ok(()) }
    }

    /// Whether the definition of `source` computes the same at `to`, given that its dependencies can be read there.
    pub(super) fn check_operands(&self, source: Candidate, to: Point) -> Result<(), Refusal> {
        let (data, from) = (&self.candidates[source], self.point_of(source));
        let cycle = self.lanes.cycle_left(from, to).filter(|_| self.lanes.is_per_lane(&self.function, data.reg));
        for operand in self.function[data.def].uses().filter(|operand| operand.reads()) {
            let Some(reg) = operand.reg.virt() else { continue };
            if self.candidate_of[reg].is_none() && !self.has_same_value(reg, operand, from, to) {
                return Err(Refusal::Unavailable(reg));
            }
            if cycle.is_some_and(|cycle| !self.outlasts(cycle, reg, operand, from)) {
                return Err(Refusal::LeavesDivergentLoop(reg));
            }
        }
        Ok(())
    }

    fn has_same_value(&self, reg: VReg, operand: &RegOperand, from: Point, to: Point) -> bool {
        match self.defs[reg][..] {
            [def] if self.dominates(def, from) => self.dominates(def, to),
            [def, ..] if faults::planted("remat-unavailable-operand") => self.dominates(def, to),
            _ => self.value_at(reg, operand, from) == self.value_at(reg, operand, to),
        }
    }

    /// Whether after `cycle` each lane finds in `operand` what it last read at `from`.
    fn outlasts(&self, cycle: Cycle, reg: VReg, operand: &RegOperand, from: Point) -> bool {
        let is_inside = |block: Option<Block>| block.is_some_and(|block| self.lanes.is_in(cycle, block));
        let is_per_lane = self.lanes.is_per_lane(&self.function, reg) || faults::planted("remat-sgpr-out-of-loop");
        if let Some(candidate) = self.candidate_of[reg] {
            return is_per_lane || !is_inside(self.candidates[candidate].varies_from);
        }
        // With a second write in the cycle, a lane may leave between the two.
        let mut writes = self.writes(reg, operand).filter(|&(def, _)| is_inside(self.function.block_of(def)));
        match (writes.next(), writes.next()) {
            (None, _) => true,
            (Some((def, _)), None) => is_per_lane && self.dominates(def, from),
            _ => false,
        }
    }

    /// The instructions that change the lanes of `operand`, with what they leave there.
    fn writes(&self, reg: VReg, operand: &RegOperand) -> impl Iterator<Item = (Inst, Value)> {
        let lanes = operand_lanes(&self.function, operand);
        self.defs[reg].iter().filter_map(move |&def| Some((def, value_written(&self.function, def, reg, lanes)?)))
    }

    /// The value that reaches `point`, whether or not it is live there.
    fn value_at(&self, reg: VReg, operand: &RegOperand, point: Point) -> Value {
        // The last write in each block, and under `None` the last one between its block's start and `point`.
        let mut last = FxHashMap::<Option<Block>, (Inst, Value)>::default();
        for write in self.writes(reg, operand) {
            let block = self.function.block_of(write.0);
            let is_just_before = block == Some(point.block) && self.precedes(write.0, point);
            for key in [block].into_iter().chain(is_just_before.then_some(None)) {
                let latest = last.entry(key).or_insert(write);
                if self.intervals.slots().precedes(latest.0, write.0) {
                    *latest = write;
                }
            }
        }
        let written = |key| last.get(&key).map(|write| write.1);
        written(None).unwrap_or_else(|| {
            values_on_entry(&self.function, self.intervals.cfg(), [point.block], |block| written(Some(block)))[0].1
        })
    }
}
