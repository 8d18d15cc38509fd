//! llc's pipeline on an IR module. Each function is compared twice: as the IR translator gives it with
//! what instruction selection makes of it, and that with the end of the pipeline.

use std::ops::ControlFlow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::bisect::{Route, Step};
use super::{Action, AnySubject, Subject, counterpart};
use crate::interp::{Settings, Stop};
use crate::ir;
use crate::llvm::{
    self, Compilation, Compiled, Cut, Invocation, Llc, LlcError, LlcPasses, Outcome, Stage, Translation, known,
};
use crate::mir::Function;
use crate::oracle::judge::{self, Authority};
use crate::oracle::{Case, Caveat, Kind, Pass, Reason, Status, Verdict, Visit};
use crate::passes::transformations;
use crate::target::Target;

/// What is blamed for a failure before and after the machine passes.
const IR_PASSES: &str = "ir-passes";
const EMISSION: &str = "asm-printer";
/// Generic instructions run several times slower than selected ones, so a longer function gets fewer start states.
const SHORT_TRANSLATION: usize = 64;

#[derive(Clone)]
pub(crate) struct Program {
    pub llc: Arc<Llc>,
    pub source: Arc<ir::Module>,
    pub target: Target,
    /// Of a range, which starts before instruction selection.
    pub invocation: Invocation,
    /// Where the MIR is trusted. `None` if the range stops before there is any.
    pub reference: Option<Cut>,
    /// Whether what comes before that is compared too, in [`Program::check_all`].
    pub checks_selection: bool,
    pub blamed: Option<Stage>,
}

impl Program {
    /// `wanted` selects what to check. llc itself always starts before instruction selection, so a
    /// later start, or a named pass, only moves the reference.
    pub fn new(
        llc: &Arc<Llc>,
        source: Arc<ir::Module>,
        target: Target,
        wanted: &Invocation,
    ) -> Result<Program, LlcError> {
        let pipeline = llc.pipeline(target, &wanted.options)?;
        let selected = pipeline.position(known::END_OF_SELECTION).map_or(pipeline.selected, |at| at + 1);
        let (start, first, stop) = match &wanted.passes {
            LlcPasses::Range { start, stop } => match start.as_ref().and_then(|cut| pipeline.index(cut)) {
                Some(first) if first >= pipeline.selected => (None, first, stop.clone()),
                Some(_) => (start.clone(), selected, stop.clone()),
                None => {
                    // llc refuses to stop before it has started, so this shows that a start is among the IR passes.
                    let to_selection = LlcPasses::Range { start: start.clone(), stop: Some(pipeline.cut(0)) };
                    start.iter().try_for_each(|_| llc.accepts(target, &wanted.with(to_selection.clone())))?;
                    (start.clone(), selected, stop.clone())
                }
            },
            LlcPasses::RunPass(list) | LlcPasses::Passes(list) => {
                let is_named = |stage: &Stage| transformations(list).any(|pass| stage.is(pass));
                let (first, last) =
                    (pipeline.stages.iter().position(is_named), pipeline.stages.iter().rposition(is_named));
                let has_all = transformations(list).all(|pass| pipeline.position(pass).is_some());
                let (first, last) = first.zip(last).filter(|_| has_all).ok_or_else(|| LlcError::Refused {
                    program: llc.name(),
                    flags: wanted.passes.flags().join(" "),
                    message: "with IR, a pass must be one of the pipeline's machine passes".into(),
                })?;
                let end = ((last + 1).max(pipeline.first_meaningful())..)
                    .find(|&end| end == pipeline.stages.len() || pipeline.pending_allocator(end).is_none());
                (None, if first < pipeline.selected { selected } else { first }, end.map(|end| pipeline.cut(end)))
            }
        };
        let has_passes = stop.as_ref().is_none_or(|cut| pipeline.index(cut).is_some_and(|end| end > first));
        let is_from_the_start = match &wanted.passes {
            LlcPasses::Range { start, .. } => start.is_none(),
            passes => pipeline.stages[..pipeline.selected]
                .iter()
                .any(|stage| transformations(passes.name()).any(|pass| stage.is(pass))),
        };
        // What the IR passes leave is translated to be compared.
        let is_meaningful = |end| end == 0 || end >= pipeline.first_meaningful();
        let has_mir = stop.as_ref().is_none_or(|cut| pipeline.index(cut).is_some_and(is_meaningful));
        let reference =
            has_passes.then(|| pipeline.cut(first)).or((is_from_the_start && has_mir).then(Cut::translated));
        let (invocation, checks_selection) =
            (wanted.with(LlcPasses::Range { start, stop }), is_from_the_start && has_passes);
        Ok(Program { llc: llc.clone(), source, target, invocation, reference, checks_selection, blamed: None })
    }

    fn is_from_translation(&self) -> bool {
        self.reference == Some(Cut::translated())
    }

    /// The part of this program that comes before its reference.
    fn selection(&self) -> Program {
        let invocation = self.invocation.with(LlcPasses::Range { start: None, stop: self.reference.clone() });
        Program { invocation, reference: Some(Cut::translated()), checks_selection: false, ..self.clone() }
    }

    pub(super) fn compile(
        &self,
        passes: &LlcPasses,
        reference: Option<&Cut>,
        verify: bool,
        visit: &mut dyn FnMut(Compiled) -> ControlFlow<()>,
    ) -> Result<(), LlcError> {
        let (start, stop) =
            if let LlcPasses::Range { start, stop } = passes { (start.as_ref(), stop.as_ref()) } else { (None, None) };
        let Program { source, target, invocation: Invocation { options, .. }, .. } = self;
        let translation = match () {
            () if self.is_from_translation() => Translation::AsReference,
            () if self.checks_selection => Translation::Also,
            () => Translation::None,
        };
        self.llc.compile(
            Compilation { source, target: *target, options, start, reference, stop, verify, translation },
            visit,
        )
    }

    /// What becomes of the function `name`.
    fn one(&self, name: &str, passes: &LlcPasses, reference: Option<&Cut>, verify: bool) -> Result<Compiled, LlcError> {
        let outcome = Outcome::Rejected("llc generates no code for the function".into());
        let mut found =
            Compiled { name: name.to_owned(), reference: None, translated: None, outcome, source: self.source.clone() };
        Program { checks_selection: false, ..self.clone() }.compile(passes, reference, verify, &mut |compiled| {
            if compiled.name != name {
                return ControlFlow::Continue(());
            }
            found = compiled;
            ControlFlow::Break(())
        })?;
        Ok(found)
    }

    /// Where llc fails on a function, its case is a function without a body.
    pub(super) fn judge(&self, compiled: Compiled, settings: Settings) -> (Case, Verdict) {
        let Compiled { name, reference, outcome, .. } = compiled;
        let bodiless = Case::new(Function::new(self.target, name), settings);
        let authority = if self.invocation.verifies() { Authority::Llc } else { Authority::Nobody };
        let (case, outcome) = match (reference, outcome) {
            (Some(Outcome::Output(before)), outcome) => (Case::new(*before, settings), outcome),
            (None, Outcome::Output(_) | Outcome::Unreadable(_)) => {
                let reason = if self.reference.is_some() { Reason::Untranslated } else { Reason::BeforeSelection };
                return (bodiless, Verdict::without_output(Status::Unknown(reason)));
            }
            (Some(outcome), _) | (None, outcome) => (bodiless, outcome),
        };
        let verdict = match outcome {
            // Our stricter rules are for machine passes, and SelectionDAG's output is not yet meant to verify.
            Outcome::Output(after) if self.is_from_translation() => judge::selection(&case, after),
            outcome => judge::outcome(&case, outcome, authority),
        };
        (case, accepting_no_effect(verdict))
    }

    /// A failure of instruction selection. It comes before a miscompile in the machine passes, which may be its
    /// consequence. Otherwise `verdict` learns if selection could not be compared.
    fn check_selection(
        &self,
        translated: Option<Box<Function>>,
        selected: &Case,
        verdict: &mut Verdict,
    ) -> Option<(Case, Verdict)> {
        let is_long = translated.as_ref().is_some_and(|function| function.all_insts().count() > SHORT_TRANSLATION);
        let states = selected.settings.states;
        let settings = Settings { states: if is_long { states.div_ceil(8) * 3 } else { states }, ..selected.settings };
        let Some(case) = translated.map(|function| Case::new(*function, settings)) else {
            verdict.caveat = verdict.caveat.or(Some(Caveat::Untranslated));
            return None;
        };
        let own = accepting_no_effect(judge::selection(&case, Box::new(selected.function.clone())));
        verdict.caveat = verdict.caveat.or((!own.is_compared()).then_some(Caveat::SelectionNotCompared));
        own.failure().is_some().then_some((case, own))
    }

    pub(super) fn check_function(&self, case: &Case) -> Result<(Case, Verdict), LlcError> {
        let compiled = self.one(case.function.name(), &self.invocation.passes, self.reference.as_ref(), true)?;
        Ok(self.judge(compiled, case.settings))
    }

    /// Visits each function with its verdict, and with the program as llc was given it.
    pub fn check_all(
        &self,
        settings: Settings,
        visit: &mut dyn FnMut(&Program, Case, Verdict),
    ) -> Result<(), LlcError> {
        let mut hangs = Vec::new();
        self.compile(&self.invocation.passes, self.reference.as_ref(), true, &mut |mut compiled| {
            let (mut program, translated) =
                (Program { source: compiled.source.clone(), ..self.clone() }, compiled.translated.take());
            let (mut case, mut verdict) = self.judge(compiled, settings);
            if self.checks_selection
                && verdict.kind().is_none_or(|kind| kind == Kind::Miscompile)
                && !case.function.blocks().is_empty()
                && let Some(failure) = self.check_selection(translated, &case, &mut verdict)
            {
                (program, (case, verdict)) = (program.selection(), failure);
            }
            match (case, verdict) {
                (case, verdict) if verdict.kind() == Some(Kind::Hang) => hangs.push((program, case, verdict)),
                (case, verdict) => visit(&program, case, verdict),
            }
            ControlFlow::Continue(())
        })?;
        // On a large function, the verifier takes many times as long as the passes.
        for (program, case, verdict) in hangs {
            let unverified = program.one(case.function.name(), &self.invocation.passes, None, false)?;
            let is_real = matches!(unverified.outcome, Outcome::Aborted(_));
            visit(
                &program,
                case,
                if is_real { verdict } else { Verdict::without_output(Status::Unknown(Reason::SlowVerifier)) },
            );
        }
        Ok(())
    }

    /// Visits each function with the verdict on the machine passes, until `visit` breaks.
    pub fn check_until(
        &self,
        settings: Settings,
        visit: &mut dyn FnMut(Case, Verdict) -> ControlFlow<()>,
    ) -> Result<(), LlcError> {
        let program = Program { checks_selection: false, ..self.clone() };
        program.compile(&self.invocation.passes, self.reference.as_ref(), true, &mut |compiled| {
            let (case, verdict) = program.judge(compiled, settings);
            visit(case, verdict)
        })
    }

    /// The same failure in a module with only that function and its callees, if it shows there.
    pub fn isolate(&self, case: Case, verdict: Verdict) -> Result<(Program, Case, Verdict), LlcError> {
        let source = llvm::extract(&self.source, &[case.function.name()], &FxHashSet::default());
        if source.definitions().count() < self.source.definitions().count() {
            let alone = Program { source, ..self.clone() };
            match alone.check_function(&case) {
                Ok((case, again)) if again.kind() == verdict.kind() => return Ok((alone, case, again)),
                Err(error) if !error.is_about_input() => return Err(error),
                _ => {}
            }
        }
        Ok((self.clone(), case, verdict))
    }
}

/// IR says all that a function is to do, so one that has no effect is right if its output has none either.
fn accepting_no_effect(mut verdict: Verdict) -> Verdict {
    if matches!(&verdict.status, Status::Inconclusive(Reason::Stopped(Stop::NothingObserved))) {
        verdict.status = Status::Compared;
    }
    verdict
}

impl Pass for Program {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        for (index, case) in cases.iter().enumerate() {
            if visit(index, self.check_function(case)?.1).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Subject for Program {
    fn stage(&self) -> Stage {
        self.blamed.clone().unwrap_or_else(|| Stage::first(LlcPasses::PIPELINE))
    }

    fn action(&self) -> Action {
        Action::Program { invocation: self.invocation.clone(), reference: self.reference.clone() }
    }

    fn llc(&self) -> Option<&Arc<Llc>> {
        Some(&self.llc)
    }

    fn in_llc(&self, llc: &Arc<Llc>) -> AnySubject {
        let target = counterpart(self.target, llc).unwrap_or(self.target);
        let mut other = Program { llc: llc.clone(), target, ..self.clone() };
        // The pass that follows instruction selection differs between releases.
        let follows_selection = |cut: &Cut| {
            let pipeline = self.llc.pipeline(self.target, &self.invocation.options).ok()?;
            (pipeline.position(known::END_OF_SELECTION)? + 1 == pipeline.index(cut)?).then_some(())
        };
        let selected = Cut::After(Stage::first(known::END_OF_SELECTION));
        if self.reference.as_ref().and_then(follows_selection).is_some() {
            other.reference = Some(selected);
        } else if let LlcPasses::Range { stop: Some(stop), .. } = &mut other.invocation.passes
            && follows_selection(stop).is_some()
        {
            *stop = selected;
        }
        Arc::new(other)
    }

    /// Each llc selects its own instructions.
    fn adopt(&self, case: &Case) -> Result<Result<Case, String>, LlcError> {
        let bodiless = || Function::new(self.target, case.function.name());
        let Some(reference) = self.reference.clone() else { return Ok(Ok(case.with_function(bodiless()))) };
        let LlcPasses::Range { start, .. } = self.invocation.passes.clone() else { return Ok(Ok(case.clone())) };
        let selected = if self.is_from_translation() {
            self.one(case.function.name(), &self.invocation.passes, Some(&reference), false)?.reference
        } else {
            Some(
                self.one(case.function.name(), &LlcPasses::Range { start, stop: Some(reference) }, None, false)?
                    .outcome,
            )
        };
        Ok(Ok(case.with_function(if let Some(Outcome::Output(function)) = selected { *function } else { bodiless() })))
    }

    fn program(&self) -> Option<&Program> {
        Some(self)
    }

    fn route(&self) -> Option<&dyn Route> {
        self.blamed.is_none().then_some(self)
    }
}

impl Route for Program {
    fn steps(&self, target: Target) -> Result<Vec<Step>, LlcError> {
        let pipeline = self.llc.pipeline(target, &self.invocation.options)?;
        let LlcPasses::Range { start, stop } = &self.invocation.passes else { return Ok(Vec::new()) };
        let outside = |name, stop| Step::outside(name, LlcPasses::Range { start: start.clone(), stop });
        if stop.as_ref().is_some_and(|cut| pipeline.index(cut).is_none_or(|end| end == 0)) {
            return Ok(vec![outside(IR_PASSES, stop.clone())]);
        }
        let first = start.as_ref().and_then(|cut| pipeline.index(cut));
        let mut steps: Vec<_> =
            first.is_none().then(|| outside(IR_PASSES, Some(pipeline.cut(0)))).into_iter().collect();
        let end = stop.clone().unwrap_or_else(|| pipeline.cut(pipeline.stages.len()));
        steps.extend(Step::of_range(&pipeline, first.unwrap_or(0), start.as_ref(), Some(&end)));
        steps.extend(stop.is_none().then(|| outside(EMISSION, None)));
        let trusted = self.reference.as_ref().and_then(|cut| pipeline.index(cut)).unwrap_or(usize::MAX);
        let is_translated = self.is_from_translation();
        steps.iter_mut().for_each(|step| {
            step.is_compared = match step.index {
                index if is_translated => index.is_none_or(|index| index + 1 >= pipeline.first_meaningful()),
                index => index.is_some_and(|index| index >= trusted),
            }
        });
        Ok(steps)
    }

    fn outcomes(&self, passes: &LlcPasses, verify: bool, cases: &[&Case]) -> Result<Vec<Outcome>, LlcError> {
        cases.iter().map(|case| Ok(self.one(case.function.name(), passes, None, verify)?.outcome)).collect()
    }

    fn shortened(&self, passes: &LlcPasses, blamed: Stage) -> AnySubject {
        let blamed = Some(blamed).filter(|stage| stage.pass != LlcPasses::PIPELINE);
        Arc::new(Program { invocation: self.invocation.with(passes.clone()), blamed, ..self.clone() })
    }
}
