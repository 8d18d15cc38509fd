//! The few edits that every operation is made of. Each keeps the user lists, the intervals, the
//! journal and the listeners in step with the function.

use super::regions::Point;
use super::rollback::Change;
use super::{Candidate, CandidateData, Rematerializer};
use crate::faults;
use crate::mir::{Function, Inst, Operand, Operands, RegFlags, RegOperand, VReg};

/// What a listener is told, just after it happens. A rollback reports its steps too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A copy was made.
    #[non_exhaustive]
    Created {
        /// The new candidate.
        copy: Candidate,
        /// The candidate whose definition it repeats.
        source: Candidate,
    },
    /// The definition was taken out of the function.
    Deleted(Candidate),
    /// A rollback put the definition back.
    Restored(Candidate),
    /// Registers or flags of the instruction's operands changed.
    Rewritten(Inst),
    /// The instruction changed places within its region.
    Moved(Inst),
}

pub(super) type Listener = Box<dyn FnMut(&Function, Event) + Send>;

impl Rematerializer {
    /// Calls `listener` after every change from now on.
    pub fn add_listener(&mut self, listener: impl FnMut(&Function, Event) + Send + 'static) {
        self.listeners.push(Box::new(listener));
    }

    /// Recomputes the live intervals that changes have touched since the last call. A register whose
    /// interval has disconnected parts gets a new register for each further part.
    pub fn update_live_intervals(&mut self) {
        self.refresh_intervals();
        let mut touched = std::mem::take(&mut self.to_split);
        touched.sort_unstable();
        touched.dedup();
        self.split(touched);
    }

    pub(super) fn refresh_intervals(&mut self) {
        self.to_split.extend(self.intervals.update(&self.function));
    }

    /// Splits those of `regs` that are disconnected. Their intervals must be current.
    pub(super) fn split(&mut self, mut regs: Vec<VReg>) {
        regs.retain(|&reg| !self.intervals.is_connected(&self.function, reg) && !faults::planted("remat-no-split"));
        for reg in regs {
            self.journal.record(Change::Split(reg));
            for (inst, operands) in self.intervals.split(&mut self.function, reg) {
                self.replace_operands(inst, operands);
            }
            self.refresh_intervals();
        }
    }

    pub(super) fn create(&mut self, data: CandidateData, source: Candidate, point: Point) -> Candidate {
        let (reg, def) = (data.reg, data.def);
        let copy = self.candidates.push(data);
        self.candidate_of[reg] = Some(copy);
        self.regions.of[def] = Some(point.region);
        self.lanes.note_inserted(def, point);
        self.put(copy, point.before);
        self.journal.record(Change::Created(copy));
        self.notify(Event::Created { copy, source });
        copy
    }

    pub(super) fn delete(&mut self, candidate: Candidate) {
        let def = self.candidates[candidate].def;
        self.journal.record(Change::Deleted { candidate, before: self.function.next_inst(def) });
        if !faults::planted("remat-stale-users") {
            self.unlink(def);
        }
        self.intervals.remove(&mut self.function, def);
        self.notify(Event::Deleted(candidate));
    }

    pub(super) fn restore(&mut self, candidate: Candidate, before: Option<Inst>) {
        self.put(candidate, before);
        self.notify(Event::Restored(candidate));
    }

    fn put(&mut self, candidate: Candidate, before: Option<Inst>) {
        let CandidateData { def, region, .. } = self.candidates[candidate];
        let block = self.block(region);
        self.intervals.place(&mut self.function, def, block, before);
        self.link(def);
    }

    pub(super) fn relocate(&mut self, inst: Inst, before: Option<Inst>) {
        self.journal.record(Change::Moved { inst, from: self.function.next_inst(inst), to: before });
        self.intervals.move_before(&mut self.function, inst, before);
        self.notify(Event::Moved(inst));
    }

    /// Applies `change` to each register operand of `inst`.
    pub(super) fn rewrite(&mut self, inst: Inst, change: impl FnMut(&mut RegOperand)) {
        let mut operands = self.function[inst].operands.clone();
        operands.iter_mut().filter_map(Operand::reg_mut).for_each(change);
        self.replace_operands(inst, operands);
    }

    pub(super) fn replace_operands(&mut self, inst: Inst, mut operands: Operands) {
        if operands == self.function[inst].operands {
            return;
        }
        self.unlink(inst);
        self.intervals.edit(&mut self.function, inst, |data| std::mem::swap(&mut data.operands, &mut operands));
        self.link(inst);
        self.journal.record(Change::Rewritten { inst, operands: Box::new(operands) });
        self.notify(Event::Rewritten(inst));
    }

    /// Clears the flags that would be wrong if `reg` were read later than it is.
    pub(super) fn clear_flags(&mut self, reg: VReg) {
        if self.unflagged[reg] || faults::planted("remat-keeps-kill-flags") {
            return;
        }
        for inst in self.intervals.mentions(&self.function, reg).to_vec() {
            self.rewrite(inst, |operand| {
                if operand.reg == reg.into() {
                    operand.flags -= ending_flags(operand);
                }
            });
        }
        self.unflagged[reg] = true;
    }

    /// Enters `inst` in the lists of the registers that it names.
    pub(super) fn link(&mut self, inst: Inst) {
        if self.function.is_debug(inst) {
            return;
        }
        for operand in self.function[inst].regs() {
            let Some(reg) = operand.reg.virt() else { continue };
            self.unflagged[reg] &= !operand.has(ending_flags(operand));
            if operand.is_def() {
                self.defs[reg].push(inst);
            }
        }
        if let Some(region) = self.regions.of[inst] {
            for candidate in self.candidates_read(inst) {
                self.candidates[candidate].users.insert((region, inst));
            }
        }
    }

    fn unlink(&mut self, inst: Inst) {
        for reg in self.function[inst].defs().filter_map(|def| def.reg.virt()) {
            self.defs[reg].retain(|def| *def != inst);
        }
        if let Some(region) = self.regions.of[inst] {
            for candidate in self.candidates_read(inst) {
                self.candidates[candidate].users.remove(&(region, inst));
            }
        }
    }

    fn notify(&mut self, event: Event) {
        self.listeners.iter_mut().for_each(|listener| listener(&self.function, event));
    }
}

/// A whole definition that is dead stays so, but a partial one may be moved above a read of other lanes.
fn ending_flags(operand: &RegOperand) -> RegFlags {
    if operand.sub.is_some() { RegFlags::KILL | RegFlags::DEAD } else { RegFlags::KILL }
}
