//! Reduces a failing case while it keeps failing in the same way.
//!
//! A candidate is interesting if it fails with the same kind and cause, and is as good an input as
//! the original: of the same shape, with no more undefined values, and without undefined behaviour
//! or an endless loop where the original has none.

use std::ops::ControlFlow;

use super::{Case, Cause, Failure, Kind, Pass, Verdict};
use crate::generate::remat::Script;
use crate::generate::{Shape, shape_of};
use crate::interp::{self, Settings, Stop};
use crate::llvm::{Cancel, LlcError};
use crate::mir::{Block, Function, Module};
use crate::reduce::{self, Options, Predicate};

/// Starting llc costs about as much as making and checking this many candidates.
const LLC_BATCH: usize = 32;

/// With fewer candidates in its part of a shared batch, a reduction needs too many batches.
const MIN_SHARE: usize = 4;

/// How many candidates of a campaign's finding may run into llc's time limit.
const MAX_HANGS: usize = 10;

/// How often the reduction of one finding may start llc. One of a generated function needs about fifty.
/// A part of a shared batch counts as that part of a process.
const MAX_PROCESSES: f32 = 600.0;

/// On how many start states a candidate with a loop must end within the interpreter's step limit.
const LOOP_PROBES: u64 = 6;

/// A failing case with what is known about it.
#[derive(Clone, Debug)]
pub(crate) struct Reduced {
    pub case: Case,
    pub verdict: Verdict,
    pub cause: Cause,
    /// Whether a reduction has run to its end on it.
    pub is_minimal: bool,
}

impl Reduced {
    /// `None` unless `verdict` is a failure.
    pub fn new(case: Case, verdict: Verdict) -> Option<Reduced> {
        Some(Reduced { cause: Cause::of(&case, &verdict)?, case, verdict, is_minimal: false })
    }
}

/// A further demand on a candidate that fails in the same way.
type Demand<'a> = dyn Fn(&Case, &Verdict) -> Result<bool, LlcError> + 'a;

/// The smallest case found that fails as `failing` does, and the error that ended the search early, if one did.
pub(crate) fn reduce_failure(pass: &dyn Pass, failing: Reduced, cancel: &Cancel) -> (Reduced, Option<LlcError>) {
    match shortcut(pass, &failing, cancel) {
        Ok(Some(reduced)) => (reduced, None),
        Ok(None) => reduce_failure_if(pass, failing, cancel, &|_, _| Ok(true)),
        Err(error) => (failing, Some(error)),
    }
}

/// Each candidate on which llc's verifier fails costs a process. Where our own verifier sees the
/// fault too, all of a batch can share one, and llc is asked only about the result.
fn shortcut(pass: &dyn Pass, failing: &Reduced, cancel: &Cancel) -> Result<Option<Reduced>, LlcError> {
    let is_llcs = failing.cause.kind == Kind::Verifier && failing.verdict.failure().is_some_and(Failure::ends_llc);
    let Some(unguarded) = pass.unguarded().filter(|_| is_llcs) else { return Ok(None) };
    let ours = Reduced::new(failing.case.clone(), unguarded.check_one(&failing.case)?);
    let Some(ours) = ours.filter(|ours| ours.cause.kind == Kind::Verifier) else { return Ok(None) };
    let (Reduced { case, is_minimal, .. }, stop) = reduce_failure_if(&*unguarded, ours, cancel, &|_, _| Ok(true));
    let verdict = stop.map_or_else(|| pass.check_one(&case), Err)?;
    let reduced = Reduced::new(case, verdict).filter(|reduced| reduced.cause.is_part_of(&failing.cause));
    Ok(reduced.map(|reduced| Reduced { is_minimal, ..reduced }))
}

/// [`reduce_failure`], among the cases that also meet `demand`.
pub(crate) fn reduce_failure_if(
    pass: &dyn Pass,
    failing: Reduced,
    cancel: &Cancel,
    demand: &Demand,
) -> (Reduced, Option<LlcError>) {
    // A candidate that ends llc would end it for the others too.
    let ends_llc = failing.verdict.failure().is_some_and(Failure::ends_llc);
    let pass = pass.sharing().filter(|_| ends_llc).map_or(pass, |sharing| sharing.alone);
    let mut predicate = SameFailure {
        hangs_left: MAX_HANGS,
        processes_left: MAX_PROCESSES,
        demand,
        ..SameFailure::new(pass, &failing, cancel)
    };
    let (module, stop) =
        match predicate.start().map(|source| reduce::reduce(&source, &mut predicate, &SameFailure::options())) {
            Ok(Ok(module)) => (module, None),
            Ok(Err(stopped)) => (stopped.best, Some(stopped.reason)),
            Err(error) => return (failing, Some(error)),
        };
    let (case, is_minimal) =
        (predicate.case(&module), stop.is_none() && predicate.hangs_left > 0 && predicate.processes_left > 0.0);
    match pass.check_one(&case).map(|verdict| Reduced::new(case, verdict)) {
        Ok(Some(reduced)) if reduced.cause.is_part_of(&failing.cause) => (Reduced { is_minimal, ..reduced }, stop),
        Ok(_) => (failing, stop),
        Err(error) => (failing, Some(error)),
    }
}

pub(crate) struct SameFailure<'a> {
    pass: &'a dyn Pass,
    demand: &'a Demand<'a>,
    cancel: &'a Cancel,
    original: &'a Reduced,
    shape: Shape,
    undefined_reads: usize,
    /// Whether candidates must be run to see that they behave. A miscompile shows that by itself.
    must_behave: bool,
    must_end_soon: bool,
    /// Whether the best module has IR or several functions. Then no two candidates can share an llc process.
    needs_own_file: bool,
    /// The rematerializer's operations, which shrink too.
    script: Option<Script>,
    /// Once either is used up, no candidate is interesting.
    hangs_left: usize,
    processes_left: f32,
}

impl<'a> SameFailure<'a> {
    pub fn new(pass: &'a dyn Pass, original: &'a Reduced, cancel: &'a Cancel) -> SameFailure<'a> {
        let Case { function, settings, script, .. } = &original.case;
        SameFailure {
            pass,
            demand: &|_, _| Ok(true),
            cancel,
            original,
            shape: shape_of(function),
            undefined_reads: reduce::undefined_reads(function),
            must_behave: original.cause.kind != Kind::Miscompile && behaves(function, settings),
            must_end_soon: ends_soon(function, settings),
            needs_own_file: function.ir().is_some() || !original.case.companions.is_empty(),
            script: script.clone(),
            hangs_left: usize::MAX,
            processes_left: f32::INFINITY,
        }
    }

    /// The passes that keep values defined.
    pub fn options() -> Options {
        let mut options = Options::default();
        options.passes.retain(|pass| !pass.undefines());
        options
    }

    /// The module to reduce. If possible its IR leaves the target to llc's flags, so that all of it can go.
    pub fn start(&mut self) -> Result<Module, LlcError> {
        let original = self.original.case.module();
        match reduce::without_target(&original) {
            Some(module) if self.test(&[&module])?[0] => Ok(module),
            _ => Ok(original),
        }
    }

    /// `module` with the rest of the case as it is now.
    pub fn case(&self, module: &Module) -> Case {
        let (function, companions) = (module.functions[0].clone(), module.functions[1..].to_vec());
        Case { function, companions, script: self.script.clone(), settings: self.original.case.settings }
    }

    /// What a candidate does matters only if that is the failure, so no other is run.
    fn candidate(&self, module: &Module) -> Case {
        let mut case = self.case(module);
        if self.original.cause.kind != Kind::Miscompile && self.script.is_none() {
            case.settings.states = 0;
        }
        case
    }

    fn is_same(&self, case: &Case, verdict: &Verdict) -> bool {
        verdict.kind() == Some(self.original.cause.kind)
            && Cause::of(case, verdict).is_some_and(|cause| cause.is_part_of(&self.original.cause))
    }

    /// The first simpler script with which `best` fails in the same way.
    fn smaller_script(&self, best: &Module) -> Result<Option<Script>, LlcError> {
        for script in self.script.iter().flat_map(Script::smaller) {
            let case = Case { script: Some(script), ..self.case(best) };
            if self.is_same(&case, &self.pass.check_one(&case)?) {
                return Ok(case.script);
            }
        }
        Ok(None)
    }

    fn is_eligible(&self, function: &Function) -> bool {
        function.name == self.original.case.function.name
            && shape_of(function) <= self.shape
            && reduce::undefined_reads(function) <= self.undefined_reads
            && (self.original.cause.kind != Kind::Miscompile
                || soft_waits(function) == soft_waits(&self.original.case.function))
            && (!self.must_end_soon || ends_soon(function, &self.original.case.settings))
            && (!self.must_behave || behaves(function, &self.original.case.settings))
    }

    /// How many candidates of a full batch are this reduction's.
    fn share(&self) -> usize {
        (LLC_BATCH / self.pass.sharing().map_or(1, |sharing| sharing.sharers)).max(MIN_SHARE)
    }

    /// Whether the failure ends llc. Each interesting candidate then costs a process of its own.
    fn ends_llc(&self) -> bool {
        self.original.verdict.failure().is_some_and(Failure::ends_llc)
    }
}

/// They stand for fences on AMDGPU, and an input without one would be wrong before any pass has run.
fn soft_waits(function: &Function) -> usize {
    function.all_insts().filter(|&inst| function.opcode_name(inst).ends_with("_soft")).count()
}

/// Whether the loops of `function` are short. One that has lost its bound spends the step limit on
/// nearly every start state, which would cost more than all other candidates together.
fn ends_soon(function: &Function, settings: &Settings) -> bool {
    let goes_back = |&block: &Block| {
        function.successors(block).any(|to| function.block_position(to) <= function.block_position(block))
    };
    // With no state to find, only the first is tried.
    let outcome = |seed| interp::run(function, &Settings { seed, states: 0, ..*settings }, false).outcome;
    !function.blocks().iter().any(goes_back)
        || (0..LOOP_PROBES).all(|seed| !matches!(outcome(seed), Err(Stop::StepLimit)))
}

/// Whether `function` returns from some start state, as far as the interpreter can tell.
fn behaves(function: &Function, settings: &Settings) -> bool {
    let outcome = interp::run(function, &Settings { states: 1, ..*settings }, false).outcome;
    !matches!(outcome, Err(Stop::Undefined(_) | Stop::Trap(_) | Stop::Loops))
}

impl Predicate for SameFailure<'_> {
    type Stop = LlcError;

    fn batch_size(&self) -> usize {
        match (self.pass.prefers_batches() && !self.needs_own_file, self.ends_llc()) {
            (false, _) => 1,
            // All after the first interesting candidate is made for nothing.
            (true, true) => LLC_BATCH / 3,
            (true, false) => self.share(),
        }
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, LlcError> {
        if self.cancel.requested() {
            return Err(LlcError::Cancelled);
        }
        let (mut answers, mut hangs_left) = (vec![false; candidates.len()], self.hangs_left);
        if hangs_left == 0 || self.processes_left <= 0.0 {
            return Ok(answers);
        }
        let eligible = candidates.iter().enumerate().filter(|(_, module)| self.is_eligible(&module.functions[0]));
        let (places, cases): (Vec<_>, Vec<_>) = eligible.map(|(place, module)| (place, self.candidate(module))).unzip();
        if cases.is_empty() {
            return Ok(answers);
        }
        if self.pass.prefers_batches() {
            self.processes_left -= if self.needs_own_file { 1.0 } else { self.share() as f32 / LLC_BATCH as f32 };
        }
        let mut demanded = Ok(());
        self.pass.check_each(&cases, &mut |index, verdict| {
            let place = places[index];
            let meets_demand = || (self.demand)(&cases[index], &verdict).map_err(|error| demanded = Err(error));
            answers[place] = self.is_same(&cases[index], &verdict) && { meets_demand }() == Ok(true);
            hangs_left -= usize::from(verdict.kind() == Some(Kind::Hang));
            if (answers[place] && self.ends_llc()) || hangs_left == 0 {
                // llc got past the earlier ones, so they do not fail in this way.
                answers.truncate(place + 1);
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        self.hangs_left = hangs_left;
        demanded.map(|()| answers)
    }

    fn simplify_context(&mut self, best: &Module) -> Result<bool, LlcError> {
        let mut changed = false;
        while let Some(script) = self.smaller_script(best)? {
            (self.script, changed) = (Some(script), true);
        }
        Ok(changed)
    }

    fn improved(&mut self, best: &Module, _: &'static str) -> Result<(), LlcError> {
        self.needs_own_file = best.ir().is_some() || best.functions.len() > 1;
        Ok(())
    }
}
