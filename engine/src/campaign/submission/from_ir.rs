//! Tidies the IR that reaches a finding, and makes its lit test.

use std::sync::Arc;

use super::from_mir::NO_OPTIONAL_PASSES;
use super::lit_test::{Draft, Right};
use super::{flags, name};
use crate::campaign::finding::{Release, usual_names, verified};
use crate::campaign::{Finding, Investigator, IrReproducer, Recurrence, States};
use crate::interp::Settings;
use crate::ir;
use crate::llvm::{Cancel, Cut, Llc, LlcError, LlcFlags, name_of, unless_refused};
use crate::oracle::{Case, Failure, Kind, Reduced, Rule, Status, Verdict};
use crate::subjects::{Action, AnySubject, Program, blame};
use crate::target::Target;

/// Flags under which the same llc often avoids a bug, which gives a right output to try the checks on.
const DETOURS: [&str; 4] = [NO_OPTIONAL_PASSES, "-O0", "-global-isel=0", "-global-isel"];

const FEW_STATES: u32 = 8;

/// One function of a module, as `mirsmith check` runs it.
#[derive(Clone)]
struct Trial {
    text: String,
    function: String,
    flags: LlcFlags,
    settings: Settings,
    /// Whether the failure comes before the machine passes, so that an output is right only if selection was compared.
    is_about_selection: bool,
}

/// A trial's outcome, with the part of the pipeline that it is about.
struct Checked(Program, Case, Verdict);

impl Checked {
    /// It must be a failure.
    fn faulty_pass(&self) -> Result<String, LlcError> {
        let subject: AnySubject = Arc::new(self.0.clone());
        Ok(usual_names(&blame(&subject, vec![(self.1.clone(), self.2.clone())])?.remove(0).subject.name()))
    }

    fn rule(&self) -> Option<Rule> {
        self.2.failure().map(|failure| failure.rule.portable())
    }

    /// llc accepts scalable vectors without a vector unit, but what it makes of them then means nothing.
    fn has_vector_unit(&self) -> bool {
        self.0.target.has_feature("zve32x")
    }
}

impl Trial {
    fn run(&self, llc: &Arc<Llc>) -> Result<Option<Checked>, LlcError> {
        let Some(target) = self.flags.spec(llc.release()).and_then(|spec| Target::from_spec(&spec).ok()) else {
            return Ok(None);
        };
        let mut found = None;
        unless_refused(Program::new(llc, ir::Module::new(&self.text), target, &self.flags.invocation()).and_then(
            |program| {
                program.check_all(self.settings, &mut |program, case, verdict| {
                    if case.function.name() == self.function {
                        found = Some(Checked(program.clone(), case, verdict));
                    }
                })
            },
        ))?;
        Ok(found)
    }

    /// The outcome, if it is the failure of `finding`, whichever pass has it.
    fn failure(&self, llc: &Arc<Llc>, finding: &Finding) -> Result<Option<Checked>, LlcError> {
        let cause = &finding.record.cause;
        let is_same = |failure: &Failure| {
            failure.kind() == cause.kind && (!failure.ends_llc() || failure.rule.portable() == cause.rule.portable())
        };
        Ok(self.run(llc)?.filter(|checked| checked.2.failure().is_some_and(is_same)))
    }

    /// The outcome, if it is the failure of `finding` in the pass of `finding`.
    fn confirmed(&self, llc: &Arc<Llc>, finding: &Finding) -> Result<Option<Checked>, LlcError> {
        let Some(checked) = self.failure(llc, finding)? else { return Ok(None) };
        Ok((checked.faulty_pass()? == usual_names(&finding.record.pass)).then_some(checked))
    }

    /// How another llc fares. It selects its own instructions, so the answer may not be that for the MIR.
    fn recurrence(&self, llc: &Arc<Llc>, finding: &Finding) -> Result<Recurrence, LlcError> {
        let Some(checked) = self.run(llc)? else {
            return Ok(Recurrence::CouldNotTell("it does not take the IR or the flags".into()));
        };
        let (verdict, own) = (&checked.2, finding.record.kind);
        let Some(kind) = verdict.kind() else {
            let is_told = own != Kind::Miscompile && !matches!(verdict.status, Status::Rejected(_));
            return Ok(verdict.obstacle().filter(|_| !is_told).map_or(Recurrence::Passes, Recurrence::CouldNotTell));
        };
        let pass = checked.faulty_pass()?;
        let is_same = kind == own && pass == usual_names(&finding.record.pass);
        Ok(if is_same { Recurrence::Fails } else { Recurrence::FailsOtherwise(format!("{kind} in {pass}")) })
    }

    fn words(&self) -> Vec<String> {
        verified(self.flags.words(), &self.flags.invocation())
    }

    /// What `llc` prints, if the oracles find nothing wrong with it. Wrong code must have been compared.
    fn right_output(&self, llc: &Arc<Llc>, kind: Kind) -> Result<Option<String>, LlcError> {
        let is_right = |Checked(_, _, verdict)| {
            verdict.failure().is_none()
                && (kind != Kind::Miscompile
                    || verdict.is_compared() && !(self.is_about_selection && verdict.caveat.is_some()))
        };
        if self.run(llc)?.is_some_and(is_right) { llc.print(&self.words(), "ir", &self.text) } else { Ok(None) }
    }
}

/// Gives the IR of `finding` the fewest flags and a telling name, if the same pass then still fails, and adds its test.
pub(in crate::campaign) fn prepare_ir(
    finding: &mut Finding,
    llc: &Arc<Llc>,
    Investigator { releases, baseline, cancel, .. }: &Investigator,
) -> Result<(), LlcError> {
    let Some(reproducer) = &finding.ir else { return Ok(()) };
    let (module, kind) = (ir::Module::new(&reproducer.text), finding.record.kind);
    let is_reproducer = matches!(finding.record.action, Action::Program { .. });
    // IR that was not the finding's input may call the function otherwise.
    let own = name_of(&finding.original);
    let Some(function) = module.definitions().find(|name| *name == own).or(module.definitions().last()) else {
        return Ok(());
    };
    let settings = Settings { states: States::DEFAULT_COUNT, ..finding.record.settings };
    let mut given = Trial {
        text: reproducer.text.clone(),
        function: function.into(),
        flags: reproducer.llc_flags(),
        settings,
        is_about_selection: false,
    };
    let conclude = |finding: &mut Finding, trial: &Trial| {
        // Where the IR is the reproducer, the releases have been asked about it already.
        for other in releases.iter().filter(|_| !is_reproducer) {
            let answer = trial.recurrence(other, finding)?;
            finding.record.ir_releases.push((Release::of(other), answer));
        }
        finding.ir_test = test(finding, trial, llc, releases.iter().chain(baseline).collect())?;
        Ok(())
    };
    // Every attempt that hangs costs a whole time limit.
    if kind == Kind::Hang {
        return conclude(finding, &given);
    }
    let Some(first) = given.failure(llc, finding)? else { return Ok(()) };
    // Further start states would only cost time.
    let witness = first.2.failure().and_then(|failure| failure.witness.as_ref());
    given.settings.states = witness.map_or(1, |witness| FEW_STATES.max(witness.state + 1));
    given.is_about_selection = first.0.reference == Some(Cut::translated());
    let tidy = tidied(&given, &first, finding, llc, cancel)?;
    let is_unchanged = (&tidy.text, tidy.flags.words()) == (&given.text, given.flags.words());
    let confirmed = if is_unchanged { None } else { tidy.confirmed(llc, finding)? };
    let (trial, Checked(_, _, verdict)) = confirmed.map_or((&given, first), |checked| (&tidy, checked));

    finding.ir = Some(IrReproducer::new(&trial.text, trial.flags.words()));
    finding.record.ir_witness = verdict.failure().and_then(|failure| failure.witness.as_deref().cloned());
    if is_reproducer {
        // A replay takes the function's name from the MIR.
        finding.reduced = name::renamed(&finding.reduced, &given.function, &trial.function);
        finding.record.command = finding.ir.as_ref().map_or(String::new(), |ir| ir.command(&llc.location()));
    }
    conclude(finding, trial)
}

fn tidied(
    given: &Trial,
    first: &Checked,
    finding: &Finding,
    llc: &Arc<Llc>,
    cancel: &Cancel,
) -> Result<Trial, LlcError> {
    let (mut tidy, Checked(program, case, verdict)) = (given.clone(), first);
    // Where the IR is the reproducer, it is shrunk already.
    if !matches!(finding.record.action, Action::Program { .. })
        && let Some(failing) = Reduced::new(case.clone(), verdict.clone())
        && let Some((shrunk, _)) = program.shrink(&failing, cancel)?
    {
        tidy.text = shrunk.source.text().into();
    }
    tidy.text = without_unused_declarations(&tidy.text);
    if let Some(new) = name::telling(&finding.record, &tidy.function) {
        (tidy.text, tidy.function) = (name::renamed(&tidy.text, &tidy.function, &new), new);
    }
    let Some(start) = tidy.failure(llc, finding)? else { return Ok(given.clone()) };
    let needs_vector_unit = start.has_vector_unit() && tidy.text.contains("<vscale x");
    let is_same = |again: Checked| again.rule() == start.rule() && (again.has_vector_unit() || !needs_vector_unit);
    let fails = |flags: &LlcFlags| Ok(Trial { flags: flags.clone(), ..tidy.clone() }.run(llc)?.is_some_and(is_same));
    tidy.flags = flags::fewest(&given.flags, true, fails)?;
    Ok(tidy)
}

fn without_unused_declarations(text: &str) -> String {
    let is_unused = |item: &ir::Item| {
        (item.starts_with("declare") || item.text.contains(" = external "))
            && item.name().is_some_and(|own| ir::names(text).filter(|&name| name == own).count() == 1)
    };
    ir::items(text).into_iter().filter(|item| !is_unused(item)).map(|item| item.text).collect()
}

fn test(
    finding: &Finding,
    trial: &Trial,
    llc: &Arc<Llc>,
    mut others: Vec<&Arc<Llc>>,
) -> Result<Option<String>, LlcError> {
    let (record, flags) = (&finding.record, trial.words());
    let faulty = if record.kind == Kind::Hang { None } else { llc.print(&flags, "ir", &trial.text)? };
    let draft = Draft {
        record,
        input: &trial.text,
        is_ir: true,
        function: &trial.function,
        flags: &flags,
        faulty: faulty.as_deref(),
        unreadable_in: None,
    };
    let is_current = |other: &Llc| other.release().major >= llc.release().major;
    others.sort_by_key(|other| !is_current(other));
    for other in others.into_iter().filter(|other| is_current(other) || faulty.is_some()) {
        if let Some(output) = trial.right_output(other, record.kind)? {
            let expected_as = is_current(other).then(|| format!("the output of LLVM {}", other.version()));
            return Ok(draft.test(Some(&Right { output, expected_as })));
        }
    }
    for detour in DETOURS.into_iter().filter(|_| record.kind != Kind::Hang) {
        let flags = LlcFlags::from_words([detour]).or(trial.flags.clone());
        if let Some(output) = (Trial { flags, ..trial.clone() }).right_output(llc, record.kind)? {
            return Ok(draft.test(Some(&Right { output, expected_as: None })));
        }
    }
    Ok(draft.test(None))
}
