//! Memory operations that are under way, and the waits that end them.
//!
//! In a function that must wait, a load leaves garbage in its destination, and its value arrives when a wait
//! covers it. So a read that comes too early gets the garbage, and a write that does is undone.

use smallvec::SmallVec;

use super::Wave;
use super::registers::{File, Lanes, Loc, Registers, Vector};
use crate::interp::env::{Env, Released};
use crate::interp::inputs::Uses;
use crate::interp::stop::Stop;
use crate::isa::amdgpu::Isa;
use crate::mir::{self, Function, Inst, MemFlags};
use crate::semantics::Word;
use crate::target::InstFlags;

/// The operations of one queue finish in order, apart from the scalar ones. Before gfx10, stores are in
/// the queue of loads, and before gfx12 one counter has both LDS and scalar operations.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    Load,
    Store,
    Lds,
    Scalar,
}

/// For each queue, a count of operations.
type Counts = [u64; 4];

/// A dword that a load will write.
struct Arrival {
    /// It arrives once this many operations have finished.
    after: Counts,
    loc: Loc,
    lanes: u64,
    value: Vector,
}

#[derive(Default)]
pub(super) struct Waits {
    is_enforced: bool,
    issued: Counts,
    finished: Counts,
    arrivals: Vec<Arrival>,
    /// Where the latest store to LDS, and to global memory, stands.
    stores: [Counts; 2],
    /// What a fence has released since the latest store.
    released: Released,
    publishers: usize,
}

/// What lets another wave know that a release has happened.
#[derive(Clone, Copy)]
pub(super) enum Publisher {
    Barrier(&'static Isa),
    /// With what its own ordering releases.
    Atomic(Released),
}

impl Waits {
    pub fn reset(&mut self, is_enforced: bool) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        arrivals.clear();
        *self = Waits { is_enforced, arrivals, ..Waits::default() };
    }

    pub fn release(&mut self, stores: Released) {
        self.released = self.released.max(stores);
    }

    /// A later store is not covered by the fence, and the counters cannot tell it from the earlier ones.
    pub fn note_store(&mut self) {
        self.released = Released::Nothing;
    }

    pub fn publish(&mut self, publisher: Publisher, env: &mut Env) -> Result<(), Stop> {
        if env.is_leading {
            env.script_mut().released.push(match publisher {
                Publisher::Barrier(isa) if isa.target.has_feature("auto-waitcnt-before-barrier") => Released::Nothing,
                Publisher::Barrier(_) => self.released,
                // A work-group of one wave needs no wait.
                Publisher::Atomic(own) => {
                    Some(own.max(self.released)).filter(|&all| all == Released::All).unwrap_or_default()
                }
            });
        }
        let due = match env.script.released.get(self.publishers) {
            None | Some(Released::Nothing) => 0,
            Some(Released::Lds) => 1,
            Some(Released::AllToGroup | Released::All) => 2,
        };
        self.publishers += 1;
        if self.is_enforced && !self.stores[..due].iter().all(|store| has_passed(&self.finished, store)) {
            return Err(Stop::Trap("a store is still under way when another wave may rely on it"));
        }
        Ok(())
    }

    /// Waits until at most `count` operations of the queue are left.
    fn wait(&mut self, queue: Queue, count: u64) {
        if queue != Queue::Scalar || count == 0 {
            let at = queue as usize;
            self.finished[at] = self.finished[at].max(self.issued[at].saturating_sub(count));
        }
    }

    fn deliver(&mut self, registers: &mut Registers) {
        for Arrival { loc, lanes, value, .. } in
            self.arrivals.extract_if(.., |arrival| has_passed(&self.finished, &arrival.after))
        {
            write(registers, loc, lanes, |lane| value.get(lane));
        }
    }

    /// Takes what the active lanes of `loc` hold away until `after`.
    fn withhold(&mut self, loc: Loc, active: u64, after: Counts, registers: &mut Registers, env: &mut Env) {
        let lanes = if loc.file == File::Vector { active } else { 1 };
        for (_, loc) in loc.pieces(32) {
            let mut value = Vector::splat(Word::known(0));
            (0..64).filter(|lane| lanes >> lane & 1 != 0).for_each(|lane| value.set(lane, registers.lane(loc, lane)));
            self.arrivals.push(Arrival { after, loc, lanes, value });
            let garbage = env.garbage();
            write(registers, loc, lanes, |_| garbage);
        }
    }
}

fn has_passed(finished: &Counts, place: &Counts) -> bool {
    finished.iter().zip(place).all(|(finished, place)| finished >= place)
}

fn write(registers: &mut Registers, loc: Loc, lanes: u64, value: impl Fn(usize) -> Word) {
    let (lanes, mut column) = (Lanes::new(lanes), crate::isa::amdgpu::Column::ZERO);
    column.fill(lanes.count, |index| value(lanes.number(index)));
    registers.write(loc, &lanes, &column);
}

/// The waits that `si-insert-waitcnts` would not remove, and that matter to registers.
fn count_hard_waits(function: &Function) -> usize {
    let is_hard = |name: &str| {
        name == "S_WAITCNT"
            || (["S_WAIT_LOADCNT", "S_WAIT_DSCNT", "S_WAIT_KMCNT"].iter().any(|wait| name.starts_with(wait))
                && !name.ends_with("soft"))
    };
    let has_virtuals =
        function.all_insts().any(|inst| function[inst].regs().any(|operand| operand.reg.virt().is_some()));
    if has_virtuals { 0 } else { function.all_insts().filter(|&inst| is_hard(function.opcode_name(inst))).count() }
}

/// In the even and the odd start states, whether each of the two functions must wait. For files, which do not say
/// what passes made them, their waits tell. A test may have only some of its waits, so half of its states need none.
pub(super) fn must_wait(reference: &Function, candidate: &Function) -> [[bool; 2]; 2] {
    use mir::Waits::*;
    let (before, after) = (count_hard_waits(reference), count_hard_waits(candidate));
    match (reference.origin.waits, candidate.origin.waits) {
        (Inserted, Inserted | Inherited) => [[true; 2]; 2],
        (_, Inserted) => [[false, true]; 2],
        _ if before > after => [[true; 2]; 2],
        (_, Unknown) if before == 0 && after > 0 => [[false, true]; 2],
        (_, Unknown | Inherited) => [[false; 2], [before > 0; 2]],
        (_, NotYet) => [[false; 2]; 2],
    }
}

/// What an instruction does to the queues.
#[derive(Clone, Default)]
pub(super) struct Timing {
    waits: SmallVec<[(Queue, u64); 3]>,
    /// The queues that count it, each with whether its result or its store depends on that queue.
    joins: SmallVec<[(Queue, bool); 2]>,
}

impl Timing {
    pub fn of(function: &Function, inst: Inst, isa: &Isa) -> Timing {
        let (name, data, desc) = (function.opcode_name(inst), &function[inst], function.desc(inst));
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let mut timing = Timing::default();
        let is_store =
            desc.defs == 0 && desc.is(InstFlags::MAY_STORE) && !name.contains("LOAD") && !name.contains("_nortn");
        let vector = if is_store && isa.generation >= 10 { Queue::Store } else { Queue::Load };
        if desc.is(InstFlags::CALL) {
            // The callee waits for everything before it starts.
            timing.waits.extend([Queue::Load, Queue::Store, Queue::Lds, Queue::Scalar].map(|queue| (queue, 0)));
        } else if name.starts_with("S_WAIT") {
            // An operand that is no plain number counts as the strictest wait.
            timing.waits = waits(
                name.trim_end_matches("_soft"),
                data.explicit().last().and_then(|count| count.imm()).unwrap_or(0) as u64,
                isa,
            );
        } else if starts(&["S_LOAD", "S_BUFFER_LOAD", "S_MEMTIME", "S_MEMREALTIME", "S_SENDMSG_RTN"]) {
            timing.joins.push((Queue::Scalar, true));
        } else if starts(&["DS_"]) {
            timing.joins.push((Queue::Lds, !starts(&["DS_PARAM", "DS_DIRECT"])));
        } else if starts(&["FLAT_"]) {
            let all_in = |spaces: &[u32]| {
                !data.memory.is_empty()
                    && data
                        .memory
                        .iter()
                        .all(|promise| promise.address_space.is_some_and(|space| spaces.contains(&space)))
            };
            timing.joins.push((vector, !all_in(&[3])));
            timing.joins.push((Queue::Lds, !all_in(&[1, 2, 4, 5, 6, 7, 8, 9]) && !isa.target.has_feature("tgsplit")));
        } else if starts(&["GLOBAL_", "SCRATCH_", "BUFFER_", "TBUFFER_", "IMAGE_"]) {
            // From gfx12 on, images have counters of their own, which are not followed.
            timing.joins.push((vector, isa.generation < 12 || !starts(&["IMAGE_"])));
            if starts(&["GLOBAL_WB"]) {
                timing.joins.push((Queue::Store, false));
            }
        }
        timing
    }
}

fn waits(name: &str, count: u64, isa: &Isa) -> SmallVec<[(Queue, u64); 3]> {
    use Queue::*;
    let field = |from: u32, bits: u32| count >> from & ((1 << bits) - 1);
    let both = |loads, others| [(Load, loads), (Lds, others), (Scalar, others)].into();
    match name {
        "S_WAITCNT" => match isa.generation {
            ..9 => both(field(0, 4), field(8, 4)),
            9 | 10 => both(field(0, 4) | field(14, 2) << 4, field(8, if isa.generation == 9 { 4 } else { 6 })),
            _ => both(field(10, 6), field(4, 6)),
        },
        "S_WAITCNT_LGKMCNT" => both(u64::MAX, count),
        "S_WAIT_IDLE" => [Load, Store, Lds, Scalar].into_iter().map(|queue| (queue, 0)).collect(),
        "S_WAIT_LOADCNT_DSCNT" => [(Load, field(8, 6)), (Lds, field(0, 6))].into_iter().collect(),
        "S_WAIT_STORECNT_DSCNT" => [(Store, field(8, 6)), (Lds, field(0, 6))].into_iter().collect(),
        "S_WAITCNT_VMCNT" | "S_WAIT_LOADCNT" => smallvec::smallvec![(Load, count)],
        "S_WAITCNT_VSCNT" | "S_WAIT_STORECNT" => smallvec::smallvec![(Store, count)],
        "S_WAIT_DSCNT" => smallvec::smallvec![(Lds, count)],
        "S_WAIT_KMCNT" => smallvec::smallvec![(Scalar, count)],
        _ => SmallVec::new(),
    }
}

impl Wave<'_> {
    /// A caller does not wait for the loads of the arguments that it passes.
    pub(super) fn withhold_arguments(&mut self, env: &mut Env) {
        let state = &mut self.state;
        if !state.waits.is_enforced {
            return;
        }
        if self.timings.is_empty() {
            self.function.all_insts().for_each(|inst| self.timings[inst] = Timing::of(self.function, inst, state.isa));
        }
        if !self.program.is_entry && self.function.origin.waits == mir::Waits::Inserted {
            state.waits.issued[Queue::Load as usize] = 1;
            let first = self.program.physical.iter().find(|dword| dword.loc.file == File::Vector);
            if let Some(dword) = first.filter(|dword| env.inputs.registers[dword.number].uses.contains(Uses::LIVE_IN)) {
                state.waits.withhold(dword.loc, state.active.mask, state.waits.issued, &mut state.registers, env);
            }
        }
    }

    #[inline]
    pub(super) fn wait_before(&mut self, inst: Inst) {
        let state = &mut self.state;
        if state.waits.is_enforced && !self.timings[inst].waits.is_empty() {
            self.timings[inst].waits.iter().for_each(|&(queue, count)| state.waits.wait(queue, count));
            state.waits.deliver(&mut state.registers);
        }
    }

    #[inline]
    pub(super) fn issue(&mut self, inst: Inst, env: &mut Env) {
        let (state, function) = (&mut self.state, self.function);
        // This store may have no model.
        if state.waits.released != Released::Nothing
            && function[inst].memory.iter().any(|it| it.flags.contains(MemFlags::STORE))
        {
            state.waits.note_store();
        }
        if !state.waits.is_enforced || self.timings[inst].joins.is_empty() {
            return;
        }
        let (joins, mut place) = (&self.timings[inst].joins, Counts::default());
        for &(queue, is_needed) in joins {
            state.waits.issued[queue as usize] += 1;
            place[queue as usize] = if is_needed { state.waits.issued[queue as usize] } else { 0 };
        }
        let is_private = function[inst].memory.iter().any(|promise| promise.address_space == Some(5));
        let is_spill = function.opcode_name(inst).starts_with("SCRATCH_") || is_private;
        if function.desc(inst).is(InstFlags::MAY_STORE)
            && !is_spill
            && state.active.count > 0
            && joins[0].0 != Queue::Scalar
        {
            state.waits.stores[usize::from(joins[0].0 != Queue::Lds)] = place;
        }
        let results =
            function[inst].explicit().iter().filter_map(|operand| operand.reg()).filter(|operand| operand.is_def());
        for loc in results.filter_map(|def| self.program.loc(state.isa, def)).filter(|_| place != Counts::default()) {
            let half = state.isa.decode(function[inst].opcode).and_then(|form| form.row.access()?.half);
            let loc = half.filter(|_| loc.bits == 32).map_or(loc, |half| loc.part(16 * half as u32, 16));
            state.waits.withhold(loc, state.active.mask, place, &mut state.registers, env);
        }
    }

    pub(super) fn drain(&mut self) {
        let state = &mut self.state;
        state.waits.finished = state.waits.issued;
        state.waits.deliver(&mut state.registers);
    }
}
