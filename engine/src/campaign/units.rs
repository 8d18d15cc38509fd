//! The llc commands that a user's file stands for, and the functions of each.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::case_file::{CaseFile, States};
use super::counts::RunLines;
use super::hits::{Hit, Sifted};
use super::plan::{self, PlanError};
use super::source_file::{FileError, SourceFile};
use super::targets::TargetChoice;
use crate::interp::Settings;
use crate::llvm::lit::{self, Input, InputError, Skip};
use crate::llvm::{FileHints, Llc, LlcError, LlcFlags, backend_in_mir, triple_in_ir};
use crate::oracle::{Case, Kind, Status, Verdict, other_release};
use crate::subjects::{AnySubject, Program};
use crate::target::{Arch, Release, Target};
use crate::{generate, ir};

/// How the user wants files to be run.
#[derive(Clone, Default)]
pub(crate) struct Loader {
    /// They take precedence over those in a file.
    pub flags: LlcFlags,
    pub release: Option<Release>,
    pub llc: Option<Arc<Llc>>,
    pub states: States,
}

/// One llc command on one input.
pub(crate) struct Unit {
    pub file: Arc<SourceFile>,
    /// Of its RUN line, if it has one.
    pub line: Option<usize>,
    pub flags: LlcFlags,
    input: Input,
}

pub(crate) struct Plan {
    pub units: Vec<Unit>,
    /// Of the commands that are not among the units.
    pub run_lines: RunLines,
    /// The RUN lines that are not understood.
    pub skipped: Vec<(usize, Skip)>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnitError {
    #[error("{0}")]
    OtherBackend(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Plan(PlanError),
    #[error(transparent)]
    Input(InputError),
    #[error(transparent)]
    Llc(#[from] LlcError),
}

impl From<PlanError> for UnitError {
    fn from(error: PlanError) -> UnitError {
        if let PlanError::Llc(error) = error { error.into() } else { UnitError::Plan(error) }
    }
}

impl UnitError {
    /// The message, led by the file and, if it is known, the place in it.
    pub fn located(&self, name: &str) -> String {
        let place = if let UnitError::Llc(LlcError::Unreadable { place, .. }) = self { place } else { "" };
        let message = self.to_string();
        if message.starts_with(name) { message } else { format!("{name}{place}: {message}") }
    }
}

impl Loader {
    /// The distinct llc commands of a file. One without any gets the user's flags alone.
    pub fn plan(&self, path: &Path) -> Result<Plan, FileError> {
        let triple: Vec<_> = self.flags.triple.iter().map(|triple| format!("-mtriple={triple}")).collect();
        let file = Arc::new(SourceFile::read(path, self.llc.as_deref().map(|llc| (llc, &triple[..])))?);
        let commands = lit::commands(&file.text, self.llc.as_ref().map(|llc| llc.features()).unwrap_or_default());
        let mut plan = Plan { units: Vec::new(), run_lines: RunLines::default(), skipped: Vec::new() };
        if commands.is_empty() {
            plan.units.push(Unit { file: file.clone(), line: None, flags: self.flags.clone(), input: Input::Test });
        }
        let mut seen = FxHashSet::default();
        for lit::Command { line, flags, input } in commands {
            let flags = self.flags.clone().or(flags.unwrap_or_default());
            match input {
                Err(_) if flags.triple.as_deref().is_some_and(|triple| Arch::of_triple(triple).is_none()) => {
                    plan.run_lines.other_backend += 1
                }
                Err(Skip::ExpectedFailure) => plan.run_lines.expected_failure += 1,
                Err(skip) => plan.skipped.push((line, skip)),
                Ok(input) if !seen.insert((flags.clone(), input.clone())) => plan.run_lines.repeated += 1,
                Ok(input) => plan.units.push(Unit { file: file.clone(), line: Some(line), flags, input }),
            }
        }
        plan.run_lines.skipped = plan.skipped.len() as u64;
        Ok(plan)
    }

    pub fn load(&self, unit: &Unit) -> Result<Loaded, UnitError> {
        let Unit { file, input, .. } = unit;
        let other_backend =
            |choice: &TargetChoice| choice.arch().map_err(|error| UnitError::OtherBackend(error.to_string()));
        let mut choice = TargetChoice { flags: unit.flags.clone(), release: self.release.unwrap_or(0.into()) };
        other_backend(&choice)?;
        let text = input.text(&file.path, &file.text, self.llc.as_deref()).map_err(|error| match error {
            InputError::Llc(error) => UnitError::Llc(error),
            error => UnitError::Input(error),
        })?;
        let extension =
            file.path.extension().filter(|_| *input == Input::Test).and_then(|extension| extension.to_str());
        let is_mir = extension
            .filter(|extension| ["mir", "ll", "bc"].contains(extension))
            .map_or_else(|| Input::is_mir(&text), |extension| extension == "mir");
        choice.flags.triple = choice.flags.triple.or_else(|| triple_in_ir(&text));
        let arch = other_backend(&choice)?.or_else(|| is_mir.then(|| backend_in_mir(&text)).flatten());
        if arch.is_none() && (unit.line.is_some() || !is_mir) {
            // A RUN line without a target is for the machine that runs the test.
            let why = "nothing names the target: pass -mtriple (amdgcn, riscv32 or riscv64)".to_owned();
            return Err(if unit.line.is_some() { UnitError::OtherBackend(why) } else { PlanError::Passes(why).into() });
        }
        if is_mir {
            let parsed = CaseFile::with_flags(file.name.clone(), text.into_owned(), choice.flags, self.release)?;
            let subject = parsed.subject(self.llc.as_ref())?;
            return Ok(Loaded::Mir {
                subject,
                cases: parsed.cases(self.states)?,
                file: Some((parsed.name, parsed.text)),
            });
        }

        let llc =
            self.llc.as_ref().ok_or_else(|| PlanError::Passes("IR must be compiled by an llc: pass --llc".into()))?;
        let target = match choice.flags.spec(llc.release()) {
            Some(spec) => Target::from_spec(&spec),
            None => choice.targets(arch.unwrap_or(Arch::Riscv)).map(|targets| targets[0]),
        };
        let (source, invocation) = (ir::Module::new(text.trim_start_matches('\u{feff}')), choice.flags.invocation());
        let program = Program::new(llc, source, target.map_err(PlanError::from)?, &invocation)?;
        Ok(Loaded::Ir {
            program,
            settings: self.states.settings(States::of_file(&FileHints::of(&text)), &invocation.options),
        })
    }
}

impl Loader {
    /// The first failure in a file, pinned on its pass. The error says why there is none.
    pub fn first_failure(&self, path: &Path) -> Result<Hit, String> {
        let plan = self.plan(path).map_err(|error| error.to_string())?;
        let (name, mut problem, mut obstacle, mut passes) = (path.display().to_string(), None, None, Vec::new());
        for unit in &plan.units {
            let first = self.load(unit).and_then(|loaded| {
                let subject = loaded.subject().0;
                let failures = loaded.check(&mut |_, verdict| obstacle = obstacle.take().or(verdict.obstacle()))?;
                passes.push(subject.name());
                let mut sifted = Sifted::default();
                for (subject, failures) in failures.into_iter().filter(|group| !group.1.is_empty()).take(1) {
                    sifted.add(&subject, failures.into_iter().take(1), None, &name)?;
                }
                Ok(sifted.hits.pop())
            });
            match first {
                Ok(Some(hit)) => return Ok(hit),
                Ok(None) => {}
                Err(error) => problem = problem.or(Some(error.located(&unit.file.name))),
            }
        }
        if passes.is_empty() {
            let skipped = plan.skipped.first().map(|(line, skip)| format!("{name}:{line}: {skip}"));
            return Err(problem
                .or(skipped)
                .unwrap_or(format!("{name}: every llc command is expected to fail, or is for another backend")));
        }
        passes.dedup();
        let llc = self.llc.as_ref().map_or("the built-in passes; --llc names an llc".into(), |llc| llc.name());
        let obstacle = obstacle.map_or(String::new(), |why| format!(" ({why})"));
        Err(format!("{name} is not interesting: no function fails{obstacle} with {} of {llc}", passes.join(", ")))
    }
}

pub(crate) enum Loaded {
    /// With the name and the text of the file, if the cases are from one.
    Mir {
        subject: AnySubject,
        cases: Vec<Case>,
        file: Option<(String, String)>,
    },
    Ir {
        program: Program,
        settings: Settings,
    },
}

/// Failures, with the subject that they are failures of.
pub(crate) type Failures = Vec<(AnySubject, Vec<(Case, Verdict)>)>;

impl Loaded {
    /// The subject and the target of the command.
    pub fn subject(&self) -> (AnySubject, Target) {
        match self {
            Loaded::Mir { subject, cases, .. } => (subject.clone(), cases[0].function.file_target()),
            Loaded::Ir { program, .. } => (Arc::new(program.clone()), program.target),
        }
    }

    /// Shows every function to `visit`, and returns those that fail.
    pub fn check(self, visit: &mut dyn FnMut(&Case, &Verdict)) -> Result<Failures, UnitError> {
        let (subject, target) = self.subject();
        let explained = |error| {
            UnitError::from(match error {
                LlcError::Refused { .. } => {
                    plan::refusal(error, subject.llc(), target, &subject.action().invocation().passes)
                }
                error => error.into(),
            })
        };
        match self {
            Loaded::Mir { cases, file, .. } => {
                let mut checked = check_observed(&subject, cases).map_err(explained)?;
                let is_refused = |(_, verdict): &(Case, Verdict)| matches!(verdict.status, Status::Rejected(_));
                if let Some((name, text)) = file.filter(|_| checked.iter().all(is_refused))
                    && let Some(foreign) = other_release(&text, target)
                {
                    return Err(FileError(format!("{name}:{foreign}")).into());
                }
                checked.iter().for_each(|(case, verdict)| visit(case, verdict));
                super::companions::attach(&subject, &mut checked).map_err(explained)?;
                checked.retain(|(_, verdict)| verdict.failure().is_some());
                Ok(vec![(subject.clone(), checked)])
            }
            Loaded::Ir { program, settings } => check_program(&program, settings, visit).map_err(explained),
        }
    }
}

/// Shows every function to `visit`, and returns those that fail, each in a module of its own.
pub(super) fn check_program(
    program: &Program,
    settings: Settings,
    visit: &mut dyn FnMut(&Case, &Verdict),
) -> Result<Failures, LlcError> {
    let mut failures = Vec::new();
    program.check_all(settings, &mut |program, case, verdict| {
        visit(&case, &verdict);
        failures.extend(verdict.failure().is_some().then(|| (program.clone(), case, verdict)));
    })?;
    let isolated = |(program, case, verdict): (Program, Case, Verdict)| {
        // A hang has just been confirmed on the function alone.
        let (program, case, verdict) = if verdict.kind() == Some(Kind::Hang) {
            (program, case, verdict)
        } else {
            program.isolate(case, verdict)?
        };
        Ok((Arc::new(program) as AnySubject, vec![(case, verdict)]))
    };
    failures.into_iter().map(isolated).collect()
}

/// A test of a pass often computes results that nothing reads. Such a function is checked as it is
/// written, and once more with those results observed.
fn check_observed(subject: &AnySubject, cases: Vec<Case>) -> Result<Vec<(Case, Verdict)>, LlcError> {
    let verdicts = subject.check(&cases)?;
    let mut checked: Vec<_> = cases.into_iter().zip(verdicts).collect();
    let observed = |(index, (case, verdict)): (usize, &(Case, Verdict))| {
        let was_run = matches!(verdict.status, Status::Compared | Status::Inconclusive(_));
        let mut function =
            (was_run && verdict.rewritten.is_some() && case.script.is_none()).then(|| case.function.clone())?;
        generate::observe_unused_results(&mut function);
        let operands = |function: &crate::mir::Function| {
            function.all_insts().map(|inst| function[inst].regs().count()).sum::<usize>()
        };
        (operands(&function) > operands(&case.function)).then(|| (index, case.with_function(function)))
    };
    let (places, cases): (Vec<_>, Vec<_>) = checked.iter().enumerate().filter_map(observed).unzip();
    let verdicts = subject.check(&cases)?;
    for ((place, case), mut verdict) in places.into_iter().zip(cases).zip(verdicts) {
        // The added uses keep values alive, which a test that limits the registers may have no room for.
        if verdict.failure().is_some_and(|failure| failure.detail.contains("ran out of registers")) {
            continue;
        }
        // If the pass now leaves the function alone, it had only removed what nothing read.
        if verdict.rewritten.is_none() && matches!(verdict.status, Status::Compared | Status::Inconclusive(_)) {
            if checked[place].1.is_compared() {
                continue;
            }
            verdict.rewritten = checked[place].1.rewritten.take();
        }
        checked[place] = (case, verdict);
    }
    Ok(checked)
}
