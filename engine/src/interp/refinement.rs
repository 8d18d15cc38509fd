//! Compares the runs of two functions from the same start states.

use serde::{Deserialize, Serialize};

use super::Settings;
use super::behaviour::{Event, EventKind, Slot};
use super::driver::{self, ATTEMPTS_PER_STATE, Machine};
use super::env::{Env, Role, Start, Stop};
use crate::isa::Word;
use crate::mir::Function;

#[derive(Clone, Debug)]
pub(crate) enum Equivalence {
    /// On every start state compared, of which there was at least one.
    Refines,
    Differs(Box<Witness>),
    /// No start state could be compared, for this reason.
    Inconclusive(Stop),
}

/// A start state, and the first thing that differs from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub settings: Settings,
    /// Which of the states of `settings` it is.
    pub state: u32,
    /// Each input register with its value.
    pub start: Vec<(String, String)>,
    pub symptom: Symptom,
    /// The first is the earliest. Others are further lanes, elements or words of the same event or memory.
    pub differences: Vec<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Symptom {
    /// A register or memory holds another value.
    Value,
    /// A volatile access differs, which only a trace of accesses shows.
    Volatile,
    /// A call or `S_NOP` is missing, added or out of order.
    Event,
    Trap,
    EndlessLoop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub place: String,
    /// `?` stands for undefined digits.
    pub before: String,
    pub after: String,
}

impl Difference {
    /// Whether the two are wrong in the same place and way. Garbage is alike, whatever its bits.
    pub fn is_like(&self, other: &Difference) -> bool {
        let is_garbage = |difference: &Difference| difference.after.ends_with(GARBAGE_NOTE);
        self.place == other.place && (self.after == other.after || is_garbage(self) && is_garbage(other))
    }
}

const GARBAGE_NOTE: &str = " (not defined: may be anything)";
const MAX_DIFFERENCES: usize = 16;

/// Without `after`, `before` is compared with itself, which one run settles.
pub(super) fn compare<'f, M: Machine<'f>>(
    before: &'f Function,
    after: Option<&'f Function>,
    settings: &Settings,
) -> Equivalence {
    try_compare::<M>(before, after, settings).unwrap_or_else(Equivalence::Inconclusive)
}

fn try_compare<'f, M: Machine<'f>>(
    before: &'f Function,
    after: Option<&'f Function>,
    settings: &Settings,
) -> Result<Equivalence, Stop> {
    let inputs = M::inputs(before);
    let mut reference = M::new(before)?;
    let mut candidate = after.map(|after| M::new(after).map(|machine| (after, machine))).transpose()?;
    let mut expected = Env::new(Role::Reference, Start::new(settings, 0));
    let mut actual = Env::new(Role::Candidate, expected.start);
    let (mut compared, mut obstacle, mut only_input_ran) = (0, None, None);
    for state in 0..ATTEMPTS_PER_STATE * settings.states {
        // A function that runs past the step limit once usually always does.
        if compared == settings.states || (state >= settings.states && obstacle == Some(Stop::StepLimit)) {
            break;
        }
        let start = Start::new(settings, state);
        expected.reset(start);
        reference.reset(&inputs, &mut expected);
        let steps =
            match driver::execute(before, &mut reference, &mut expected, driver::reference_limit(before), |_, _| {}) {
                Ok(steps) => steps,
                Err(stop) => {
                    obstacle = Some(stop);
                    continue;
                }
            };
        if let Some((after, machine)) = &mut candidate {
            actual.reset(start);
            actual.may_fall_off = expected.may_fall_off;
            machine.reset(&inputs, &mut actual);
            let found = match driver::execute(after, machine, &mut actual, driver::candidate_limit(steps), |_, _| {}) {
                Ok(_) => {
                    events_differ(before, after, &expected, &actual).or_else(|| memory_differs(&expected, &actual))
                }
                Err(stop @ Stop::Trap(_)) => Some((Symptom::Trap, unfinished(&stop))),
                Err(stop @ Stop::Loops) => Some((Symptom::EndlessLoop, unfinished(&stop))),
                Err(stop) => {
                    obstacle = Some(stop.clone());
                    only_input_ran = Some(stop);
                    continue;
                }
            };
            if let Some((symptom, differences)) = found {
                reference.reset(&inputs, &mut expected);
                let start = reference.show_start();
                return Ok(Equivalence::Differs(Box::new(Witness {
                    settings: *settings,
                    state,
                    start,
                    symptom,
                    differences,
                })));
            }
        }
        if has_something_defined(&expected) {
            compared += 1;
            if candidate.is_none() {
                break;
            }
        }
    }
    // The states that agree say nothing about one on which the output could not be run.
    if let Some(stop) = only_input_ran {
        return Err(Stop::Output(stop.into()));
    }
    if compared == 0 {
        return Err(obstacle.unwrap_or(Stop::Undefined("nothing defined is observed")));
    }
    Ok(Equivalence::Refines)
}

pub(super) fn has_something_defined(env: &Env) -> bool {
    let is_result = |(slot, value): &(Slot, Word)| slot.what.is_result() && value.undef != u64::MAX;
    let shows = |event: Event| event.kind != EventKind::Exit || event.values.iter().any(is_result);
    env.memory.observable().any(|(cell, written)| written & !env.memory.get(cell).undef != 0)
        || env.behaviour.events().any(shows)
}

fn unfinished(stop: &Stop) -> Vec<Difference> {
    vec![Difference { place: "the end of the run".into(), before: "finishes".into(), after: stop.to_string() }]
}

fn contradicts(expected: Word, actual: Word) -> bool {
    (expected.bits ^ actual.bits) & !expected.undef != 0
}

fn difference(place: String, expected: Word, actual: Option<Word>) -> Difference {
    let is_narrow = |value: Word| (value.bits & !value.undef) >> 32 == 0;
    let width = if is_narrow(expected) && actual.is_none_or(|actual| (actual.bits & !expected.undef) >> 32 == 0) {
        32
    } else {
        64
    };
    let after = actual.map_or("absent".into(), |actual| {
        let note = if actual.undef & !expected.undef != 0 { GARBAGE_NOTE } else { "" };
        Word::known(actual.bits).hex(width) + note
    });
    Difference { place, before: expected.hex(width), after }
}

fn events_differ(
    before: &Function,
    after: &Function,
    expected: &Env,
    actual: &Env,
) -> Option<(Symptom, Vec<Difference>)> {
    let is_volatile = |event: &Event| matches!(event.kind, EventKind::VolatileLoad | EventKind::VolatileStore);
    // Both lists end with the exit, so lists of different lengths differ in a kind.
    expected.behaviour.events().zip(actual.behaviour.events()).enumerate().find_map(|(position, (a, b))| {
        let symptom = |otherwise| if is_volatile(&a) || is_volatile(&b) { Symptom::Volatile } else { otherwise };
        if a.kind != b.kind {
            let place = format!("observable event {}", position + 1);
            return Some((
                symptom(Symptom::Event),
                vec![Difference { place, before: before.inst_text(a.inst), after: after.inst_text(b.inst) }],
            ));
        }
        let agree = |(a, b): (&(Slot, Word), &(Slot, Word))| a.0 == b.0 && !contradicts(a.1, b.1);
        if a.values.len() <= b.values.len() && a.values.iter().zip(b.values).all(agree) {
            return None;
        }
        let mut sorted = b.values.to_vec();
        sorted.sort_by_key(|value| value.0);
        let wrong = a.values.iter().filter_map(|&(slot, value)| {
            let others = counterparts(&sorted, slot);
            let other = others.iter().map(|other| other.1).find(|&other| contradicts(value, other));
            let differs = other.is_some() || (others.is_empty() && value.undef != u64::MAX);
            differs.then(|| difference(format!("{slot} of `{}`", before.inst_text(a.inst)), value, other))
        });
        let differences: Vec<_> = wrong.take(MAX_DIFFERENCES).collect();
        (!differences.is_empty()).then(|| (symptom(Symptom::Value), differences))
    })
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

fn memory_differs(expected: &Env, actual: &Env) -> Option<(Symptom, Vec<Difference>)> {
    let (a, b) = (&expected.memory, &actual.memory);
    let mut cells = a.contradicted_by(b, contradicts);
    cells.sort_unstable();
    let wrong =
        cells.iter().take(MAX_DIFFERENCES).map(|&cell| difference(cell.to_string(), a.get(cell), Some(b.get(cell))));
    (!cells.is_empty()).then(|| (Symptom::Value, wrong.collect()))
}
