//! Compares the runs of two functions from the same start states.
//!
//! Runs that agree need no second look. A difference is reported only if it is still there once every
//! innocent explanation has been ruled out, each by running the reference again.

use super::backend::Backend;
use super::difference::{self, Found, Run};
use super::frame::Layout;
use super::machine::Machine;
use super::setup::Setup;
use super::start::Start;
use super::uninterpreted::Fate;
use super::{Equivalence, Settings, Stop, Witness, aliasing};
use crate::mir::Function;

/// How many states may be drawn for each that is to be compared.
pub(super) const ATTEMPTS_PER_STATE: u32 = 4;
/// A function that spends the step limit this often, and twice as often as it finishes, is not tried further.
const MOST_STEP_LIMITS: u32 = 4;
/// A comparison on at least this many states is thorough enough to be worth a few long runs.
const STATES_FOR_LONG_RUNS: u32 = 16;
const LONG_RUNS: u32 = 2;

/// What one start state shows.
enum Trial {
    Agrees,
    /// The reference broke its contract, so the state says nothing about the pass.
    Discarded(Stop),
    /// The state may hide a bug.
    Unchecked(Stop),
    Differs(Found),
}

impl From<Stop> for Trial {
    /// For a run of the reference.
    fn from(stop: Stop) -> Trial {
        if matches!(stop, Stop::Unmodelled(_)) { Trial::Unchecked(stop) } else { Trial::Discarded(stop) }
    }
}

struct Comparison<'f, B> {
    setup: Setup<'f>,
    reference: Machine<'f, B>,
    candidate: Option<Machine<'f, B>>,
    /// The reference with its frame laid out in other ways, once that was needed.
    relaid: Vec<Machine<'f, B>>,
}

/// Without `after`, `before` is compared with itself, which one run settles.
pub(super) fn compare<'f, B: Backend<'f>>(
    before: &'f Function,
    after: Option<&'f Function>,
    settings: &Settings,
) -> Equivalence {
    let setup = Setup::new::<B>(before, after, settings);
    let machines = setup.reference::<B>(Layout::USUAL).and_then(|mut reference| {
        Ok((setup.candidate(&mut reference).map_err(|stop| Stop::Output(stop.into()))?, reference))
    });
    match machines {
        Ok((candidate, reference)) => Comparison { setup, reference, candidate, relaid: Vec::new() }.verdict(settings),
        Err(stop) => Equivalence::Inconclusive(stop),
    }
}

impl<'f, B: Backend<'f>> Comparison<'f, B> {
    fn verdict(&mut self, settings: &Settings) -> Equivalence {
        let wanted = if self.candidate.is_some() { settings.states } else { settings.states.min(1) };
        let (mut compared, mut step_limits, mut long_runs) = (0, 0, 0);
        let (mut obstacle, mut unchecked) = (None, None);
        for state in 0..ATTEMPTS_PER_STATE * settings.states {
            // A quick comparison draws no more states to replace those that spend the step limit.
            let is_quick = settings.states < STATES_FOR_LONG_RUNS;
            if compared == wanted || (is_quick && state >= settings.states && obstacle == Some(Stop::StepLimit)) {
                break;
            }
            if step_limits >= MOST_STEP_LIMITS.max(settings.states / 4).max(2 * compared) {
                // A loop with a fixed trip count is as long from every state.
                if is_quick || compared > long_runs || long_runs == LONG_RUNS {
                    break;
                }
                (self.reference.limit, long_runs) = (B::LONG_RUN, long_runs + 1);
            }
            match self.trial(Start::new(settings, state)) {
                Trial::Agrees => compared += 1,
                Trial::Discarded(stop) => {
                    step_limits += u32::from(stop == Stop::StepLimit);
                    // A state that was discarded may be the one that would have shown something.
                    obstacle = if stop == Stop::NothingObserved { obstacle.or(Some(stop)) } else { Some(stop) };
                }
                Trial::Unchecked(stop) => {
                    step_limits += u32::from(stop == Stop::Output(Stop::StepLimit.into()));
                    compared += 1;
                    unchecked.get_or_insert(stop);
                }
                Trial::Differs((symptom, differences)) => {
                    if let Some(stop) = self.setup.obstacle() {
                        return Equivalence::Inconclusive(stop);
                    }
                    self.reference.settle();
                    let start = self.reference.backend.show_start();
                    return Equivalence::Differs(
                        Witness { settings: *settings, state, start, symptom, differences }.into(),
                    );
                }
            }
        }
        if obstacle == Some(Stop::NothingObserved) && self.reference.has_unreached_effect() {
            obstacle = Some(Stop::Unreached);
        }
        // The states that agree say nothing about one that could not be checked.
        match unchecked.or((compared == 0).then(|| obstacle.unwrap_or(Stop::NothingObserved))) {
            Some(stop) => Equivalence::Inconclusive(stop),
            None => Equivalence::Refines,
        }
    }

    /// What became of the uninterpreted instructions that the latest runs executed.
    fn worst_guess(&self) -> Option<(Fate, &'static str)> {
        let machines = self.candidate.iter().chain([&self.reference]);
        machines.filter_map(|machine| machine.env.guesses.worst).max_by_key(|worst| worst.0)
    }

    fn checks_new_epilogue(&self) -> bool {
        let (frame, script) = (&self.reference.env.frame, &self.reference.env.script);
        let is_added =
            self.candidate.as_ref().is_some_and(|candidate| candidate.env.frame.has_epilogue && !frame.has_epilogue);
        is_added && script.unrestored.is_some()
    }

    fn trial(&mut self, start: Start) -> Trial {
        if let Err(stop) = self.reference.lead(start) {
            return stop.into();
        }
        let agrees = self.candidate.as_mut().is_none_or(|candidate| {
            candidate.follow(&self.reference);
            candidate.execute(|_, _| {}).is_ok() && difference::agree(&self.reference.env, &candidate.env)
        });
        let trial = if agrees { Trial::Agrees } else { self.examine() };
        match (trial, self.worst_guess()) {
            (Trial::Agrees, Some((Fate::Rewritten, opcode))) => Trial::Unchecked(Stop::Rewritten(opcode)),
            // Whatever else the function does, a new epilogue can fail to restore the caller's registers.
            (Trial::Agrees, _) if !self.checks_new_epilogue() => {
                difference::shows_something(&self.reference.env).map_or_else(Trial::Discarded, |()| Trial::Agrees)
            }
            (Trial::Differs(_), Some((fate, opcode))) => {
                let found = (fate <= Fate::Fewer).then(|| self.narrowly(start)).flatten();
                found.map_or(Trial::Unchecked(Stop::Rewritten(opcode)), Trial::Differs)
            }
            (trial, _) => trial,
        }
    }

    /// The difference under the narrow meaning of the uninterpreted instructions.
    fn narrowly(&mut self, start: Start) -> Option<Found> {
        self.reference.env.guesses.is_narrow = true;
        let trial = self.reference.lead(start).map(|()| self.examine());
        self.reference.env.guesses.is_narrow = false;
        let is_trusted = self.worst_guess().is_none_or(|worst| worst.0 <= Fate::Fewer);
        if let (Ok(Trial::Differs(found)), true) = (trial, is_trusted) { Some(found) } else { None }
    }

    /// Takes a careful look at the state from which the reference has just run.
    fn examine(&mut self) -> Trial {
        let Comparison { setup, reference, candidate: Some(candidate), relaid } = self else { return Trial::Agrees };
        reference.env.accesses.log = Some(Vec::new());
        reference.settle();
        let (outcome, log) = (reference.execute(|_, _| {}), reference.env.accesses.log.take().unwrap_or_default());
        if let Err(stop) = outcome {
            return stop.into();
        }
        if aliasing::is_violated(reference.function, &log, &reference.env.start) {
            return Stop::Undefined("accesses overlap that the IR says cannot").into();
        }
        if setup.may_move_frame() && relaid.is_empty() {
            relaid.extend(Layout::others(reference.function).filter_map(|layout| setup.reference(layout).ok()));
        }
        if !relaid.iter_mut().all(|other| keep_common(reference, other)) {
            return Stop::Undefined("what the function does depends on the layout of its frame").into();
        }
        candidate.follow(reference);
        let found = match candidate.execute(|_, _| {}) {
            Ok(()) => difference::between(
                Run { function: reference.function, env: &reference.env },
                Run { function: candidate.function, env: &candidate.env },
            ),
            Err(stop) => match difference::unfinished(&stop) {
                None => return Trial::Unchecked(Stop::Output(stop.into())),
                found => found,
            },
        };
        let lost_block = Layout::without_lost_block(candidate.function).filter(|_| found.is_some());
        if let Some(mut other) = lost_block.and_then(|layout| setup.reference(layout).ok())
            && (!runs_after(reference, &mut other) || !difference::agree(&reference.env, &other.env))
        {
            return Trial::Unchecked(Stop::Unmodelled("a block of locals, which llc forgets in MIR".into()));
        }
        found.map_or(Trial::Agrees, Trial::Differs)
    }
}

/// Runs the reference in the `other` layout. False if it does not finish, or hands a callee another part of an object.
fn runs_after<'f, B: Backend<'f>>(reference: &Machine<'f, B>, other: &mut Machine<'f, B>) -> bool {
    other.env.guesses.share_fates(&reference.env.guesses);
    other.follow(reference);
    other.execute(|_, _| {}).is_ok() && !other.env.escapes.has_shifted
}

/// Makes undefined what the `reference` has just done otherwise than it does with the `other` layout.
/// False if the two runs cannot be matched.
fn keep_common<'f, B: Backend<'f>>(reference: &mut Machine<'f, B>, other: &mut Machine<'f, B>) -> bool {
    runs_after(reference, other)
        && reference.env.behaviour.keep_common(&other.env.behaviour).is_some()
        && reference.env.memory.keep_common(&other.env.memory).is_some()
}
