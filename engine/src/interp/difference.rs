//! Finds what the candidate's run did differently from the reference's.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::behaviour::{Behaviour, Event, EventKind, Slot, What};
use super::env::{Env, Unrestored};
use super::{Difference, Fault, Stop, Symptom};
use crate::mir::{Function, Inst};
use crate::semantics::Word;

const MAX_DIFFERENCES: usize = 16;

pub(super) type Found = (Symptom, Vec<Difference>);

/// A finished run of a function.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub function: &'a Function,
    pub env: &'a Env,
}

impl Run<'_> {
    pub fn text(self, inst: Option<Inst>) -> String {
        inst.map_or("the end of the function".into(), |inst| self.function.inst_text(inst))
    }

    /// Across instruction selection, the operands of a call or a return are known by their first register unit.
    fn register_at(self, inst: Option<Inst>, unit: u16) -> Option<String> {
        let starts_there =
            |&reg: &_| self.function.target().units(reg).next().is_some_and(|own| own.index() == usize::from(unit));
        let reg = self.function[inst?].uses().filter_map(|used| used.reg.phys()).find(starts_there)?;
        Some(self.function.reg_text(reg))
    }
}

/// Whether [`between`] would find nothing, without the cost of describing what it finds.
pub(super) fn agree(expected: &Env, actual: &Env) -> bool {
    first_mismatch(&expected.behaviour, &actual.behaviour).is_none()
        && actual.unrestored.is_empty()
        && actual.overwritten.is_none()
        && expected.memory.contradicted_by(&actual.memory).is_empty()
}

pub(super) fn between(expected: Run, actual: Run) -> Option<Found> {
    events_differ(expected, actual)
        .or_else(|| memory_differs(expected, actual))
        .or_else(|| unrestored(actual))
        .or_else(|| overwritten(actual))
}

/// `None` unless `stop` is the program's own failure.
pub(super) fn unfinished(stop: &Stop) -> Option<Found> {
    let symptom = match stop {
        Stop::Trap(_) => Symptom::Trap,
        Stop::Loops => Symptom::EndlessLoop,
        _ => return None,
    };
    let (place, before) = ("the end of the run".into(), "finishes".into());
    Some((symptom, vec![Difference { place, before, after: stop.to_string(), fault: Fault::Control, at: None }]))
}

/// Whether a run of the reference shows anything that the candidate could get wrong.
pub(super) fn shows_something(env: &Env) -> Result<(), Stop> {
    let mut events = env.behaviour.events().filter(|event| !event.is_optional);
    let Some(exit) = events.next().filter(|event| event.kind == EventKind::Exit) else { return Ok(()) };
    let results = exit.values.iter().filter(|value| value.0.what.is_result()).map(|value| !value.1.undef);
    let stored = env.memory.observable().map(|(cell, written)| written & !env.memory.get(cell).undef);
    let mut defined_bits = results.chain(stored).peekable();
    defined_bits.peek().ok_or(Stop::NothingObserved)?;
    if defined_bits.any(|bits| bits != 0) { Ok(()) } else { Err(Stop::NothingDefined) }
}

fn difference(place: String, expected: Word, actual: Option<Word>, at: Option<String>) -> Difference {
    let is_narrow = |value: Word| (value.bits & !expected.undef) >> 32 == 0;
    let width = if is_narrow(expected) && actual.is_none_or(is_narrow) { 32 } else { 64 };
    let (after, fault) =
        match actual.map(|actual| (Word::known(actual.bits).hex(width), actual.undef & !expected.undef)) {
            None => ("absent".into(), Fault::Missing),
            Some((digits, 0)) => (digits, Fault::Value),
            Some((digits, _)) => (digits + " (not defined: may be anything)", Fault::Undefined),
        };
    // A digit that is only partly defined is shown as `?`.
    let wrong = actual.map_or(0, |actual| (actual.bits ^ expected.bits | actual.undef) & !expected.undef);
    let is_shown = |bit: &u32| expected.undef >> (bit & !3) & 0xf == 0;
    let mut wrong_bits = (0..64).filter(|bit| wrong >> bit & 1 != 0);
    let hidden = wrong_bits.clone().next().filter(|_| !wrong_bits.any(|bit| is_shown(&bit)));
    let note = hidden.map_or(String::new(), |bit| format!(" (bit {bit} is {})", expected.bits >> bit & 1));
    Difference { place, before: expected.hex(width) + &note, after, fault, at }
}

/// The values of `a` that `b` contradicts or lacks, each with what `b` has.
fn wrong_values<'a>(a: Event<'a>, b: Event) -> impl Iterator<Item = (Slot, Word, Option<Word>)> + use<'a> {
    let mut sorted = b.values.to_vec();
    sorted.sort_by_key(|value| value.0);
    a.values.iter().filter_map(move |&(slot, value)| {
        let others = counterparts(&sorted, slot);
        let other = others.iter().map(|other| other.1).find(|&other| value.is_contradicted_by(other));
        (other.is_some() || (others.is_empty() && value.undef != u64::MAX)).then_some((slot, value, other))
    })
}

fn matches(a: Event, b: Event) -> bool {
    let mut pairs = a.values.iter().zip(b.values);
    match pairs.find(|(a, b)| a.0 != b.0 || a.1.is_contradicted_by(b.1)) {
        _ if a.kind != b.kind => false,
        None if a.values.len() <= b.values.len() => true,
        Some((a, b)) if a.0 == b.0 => false,
        _ => wrong_values(a, b).next().is_none(),
    }
}

/// Pairs the events of two runs in order. Each needs a counterpart, unless it is optional.
/// Where no such pairing exists, returns the two events at which the best attempt fails.
fn first_mismatch(a: &Behaviour, b: &Behaviour) -> Option<(usize, usize)> {
    let (mut pending, mut tried): (SmallVec<[_; 4]>, _) = (smallvec![(0, 0)], FxHashSet::default());
    let mut furthest = (0, 0);
    while let Some((i, j)) = pending.pop() {
        let (next_i, next_j) = (a.next_required(i), b.next_required(j));
        furthest = furthest.max((next_i, next_j));
        let pair = |i, j| matches(a.event(i), b.event(j)).then_some((i + 1, j + 1));
        let direct = pair(next_i, next_j);
        if direct.is_some() && a.event(next_i).kind == EventKind::Exit {
            return None;
        }
        let optional = [(j..next_j).find_map(|j| pair(next_i, j)), (i..next_i).find_map(|i| pair(i, next_j))];
        for next in optional.into_iter().chain([direct]).flatten() {
            // With nothing else pending, no attempt can get here again.
            if pending.is_empty() || tried.insert(next) {
                pending.push(next);
            }
        }
    }
    Some(furthest)
}

fn events_differ(expected: Run, actual: Run) -> Option<Found> {
    let (i, j) = first_mismatch(&expected.env.behaviour, &actual.env.behaviour)?;
    let (a, b) = (expected.env.behaviour.event(i), actual.env.behaviour.event(j));
    let is_volatile = |event: Event| matches!(event.kind, EventKind::VolatileLoad | EventKind::VolatileStore);
    let symptom = |otherwise| if is_volatile(a) || is_volatile(b) { Symptom::Volatile } else { otherwise };
    let (before, after) = (expected.text(a.inst), actual.text(b.inst));
    let whole = |place, fault| Difference { place, before: before.clone(), after: after.clone(), fault, at: None };
    if a.kind != b.kind {
        let earlier = expected.env.behaviour.events().take(i).filter(|event| !event.is_optional).count();
        return Some((
            symptom(Symptom::Event),
            vec![whole(format!("observable event {}", earlier + 1), Fault::Control)],
        ));
    }
    let describe = |(slot, value, other): (Slot, Word, Option<Word>)| match slot.what {
        What::Name(_) => whole(slot.to_string(), Fault::Convention),
        What::Ordering => whole(slot.to_string(), Fault::Control),
        What::Register(unit) if expected.env.selection.is_some() => {
            let lane = slot.lane.map_or(String::new(), |lane| format!(", lane {lane},"));
            let name = expected.register_at(a.inst, unit).map_or(slot.to_string(), |name| name + &lane);
            difference(format!("{name} of `{before}`"), value, other, Some(after.clone()))
        }
        what => {
            let found = difference(format!("{slot} of `{before}`"), value, other, Some(after.clone()));
            let is_convention = what.is_mode() && found.fault == Fault::Value;
            Difference { fault: if is_convention { Fault::Convention } else { found.fault }, ..found }
        }
    };
    Some((symptom(Symptom::Value), wrong_values(a, b).take(MAX_DIFFERENCES).map(describe).collect()))
}

/// The values among `sorted` that stand for `slot`. A pass may move a value between a scalar register
/// and a vector one, so a value without a lane stands for every lane, and the other way round.
fn counterparts(sorted: &[(Slot, Word)], slot: Slot) -> &[(Slot, Word)] {
    let between = |first: Slot, last: Slot| {
        &sorted[sorted.partition_point(|value| value.0 < first)..sorted.partition_point(|value| value.0 <= last)]
    };
    let laneless = Slot { lane: None, ..slot };
    match between(slot, slot) {
        [] if slot.lane.is_some() => between(laneless, laneless),
        [] => between(laneless, Slot { lane: Some(u16::MAX), ..slot }),
        same => same,
    }
}

fn memory_differs(expected: Run, actual: Run) -> Option<Found> {
    let (a, b) = (&expected.env.memory, &actual.env.memory);
    let mut cells = a.contradicted_by(b);
    cells.sort_unstable();
    let wrong = cells.iter().take(MAX_DIFFERENCES).map(|&cell| {
        let writer = b.writer(cell).map(|inst| actual.function.inst_text(inst));
        difference(cell.to_string(), a.get(cell), Some(b.get(cell)), writer)
    });
    (!cells.is_empty()).then(|| (Symptom::Value, wrong.collect()))
}

fn unrestored(actual: Run) -> Option<Found> {
    let exit = actual.env.behaviour.events().last().map(|exit| actual.text(exit.inst));
    let describe = |&Unrestored { reg, lane, at_entry, at_exit }: &Unrestored| {
        let lane = lane.map_or(String::new(), |lane| format!(", lane {lane}"));
        let place = format!("{}{lane}, which must be restored at the exit", actual.function.reg_text(reg));
        let [at_entry, at_exit] = [at_entry, at_exit].map(|value| Word::known(value.bits));
        Difference { fault: Fault::Convention, ..difference(place, at_entry, Some(at_exit), exit.clone()) }
    };
    let wrong: Vec<_> = actual.env.unrestored.iter().take(MAX_DIFFERENCES).map(describe).collect();
    (!wrong.is_empty()).then_some((Symptom::Value, wrong))
}

fn overwritten(actual: Run) -> Option<Found> {
    let cell = actual.env.overwritten?;
    let offset = cell.address().wrapping_sub(actual.env.frame.caller_sp) as i64;
    let difference = Difference {
        place: format!("the caller's frame, at offset {offset} from its stack pointer"),
        before: "untouched".into(),
        after: "written".into(),
        fault: Fault::Convention,
        at: actual.env.memory.writer(cell).map(|inst| actual.function.inst_text(inst)),
    };
    Some((Symptom::Value, vec![difference]))
}
