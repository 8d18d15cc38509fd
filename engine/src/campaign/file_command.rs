//! Checks the functions of one llc command of a user's file, and says what the user is to hear of it.

use std::sync::Arc;

use super::counts::PassCounts;
use super::engine::Examined;
use super::summary::{Category, SetAside};
use super::units::{Loaded, UnitError};
use super::{FileRun, Hit, Investigator, Purpose, plan};
use crate::llvm::{Llc, LlcError};
use crate::oracle::{Agreement, Case, Caveat, Verdict};
use crate::subjects::AnySubject;

/// A second subject, to put each function to.
pub(crate) enum Other {
    BuiltIn,
    Llc(Arc<Llc>),
}

impl Other {
    /// The same passes on this side.
    pub fn counterpart(&self, subject: &AnySubject) -> Result<AnySubject, plan::PlanError> {
        if let Other::Llc(llc) = self { Ok(subject.in_llc(llc)) } else { plan::built_in(&subject.name()) }
    }
}

/// What `check` tells the user as it goes. A place is a file, its RUN line if it has several, and a function.
pub(crate) enum Report {
    /// Of a function in a file that the user named.
    Sound { place: String, is_changed: bool, obstacle: Option<String>, caveat: Option<Caveat> },
    /// `is_bisected` is whether the command ran more passes than the one at fault.
    Failed { is_bisected: bool, place: String, hit: Box<Hit> },
    /// With both outputs if they differ only in text.
    Against { place: String, other: String, agreement: Agreement, outputs: Option<(String, String)> },
    /// A command of a file that the user named has run, or could not for this reason.
    Command { file: String, problem: Option<String> },
}

impl FileRun {
    /// A command that cannot be run is set aside, and stops nothing.
    pub(super) fn examine(
        &self,
        loaded: Result<Loaded, UnitError>,
        source: &Source,
        investigator: &Investigator,
    ) -> Result<Examined, LlcError> {
        let mut examined = Examined::default();
        let problem = match loaded.and_then(|loaded| self.check(loaded, source, investigator, &mut examined)) {
            Ok(()) => None,
            Err(UnitError::Llc(error @ LlcError::Cancelled)) => return Err(error),
            Err(error) => Some(error),
        };
        match &problem {
            // A folder of tests holds many for other backends.
            Some(UnitError::OtherBackend(_)) if source.has_run_line || self.purpose == Purpose::Check => {
                examined.run_lines.other_backend += u64::from(source.has_run_line);
            }
            problem => {
                examined.run_lines.run += u64::from(source.has_run_line);
                let entry = problem
                    .as_ref()
                    .map(|error| SetAside::new(&source.place, Category::Unreadable, error.located(source.file)));
                examined.set_aside.extend(entry);
            }
        }
        let problem = problem.map(|error| error.located(source.file));
        examined.reports.extend(source.is_named.then(|| Report::Command { file: source.file.to_owned(), problem }));
        Ok(examined)
    }

    fn check(
        &self,
        loaded: Loaded,
        source: &Source,
        investigator: &Investigator,
        examined: &mut Examined,
    ) -> Result<(), UnitError> {
        let (subject, target) = loaded.subject();
        let place = |case: &Case| format!("{}: {}", source.place, case.function.name());
        let (mut counts, mut obstacle, mut kept) = (PassCounts::new(&subject.name(), target.arch()), None, Vec::new());
        let mut failures = loaded.check(&mut |case, verdict| {
            counts.add(verdict);
            let why = verdict.obstacle().filter(|_| verdict.is_unchecked());
            if source.is_named && verdict.failure().is_none() {
                examined.reports.push(Report::Sound {
                    place: place(case),
                    is_changed: verdict.rewritten.is_some(),
                    obstacle: why.clone(),
                    caveat: verdict.caveat,
                });
            }
            obstacle = obstacle.take().or(why);
            kept.extend((!self.others.is_empty()).then(|| (case.clone(), verdict.clone())));
        })?;
        (examined.target, examined.is_from_ir) = (Some(target), subject.program().is_some());
        for other in &self.others {
            let other = other.counterpart(&subject)?;
            failures.push((other.clone(), against(&other, &kept, &mut counts, &mut examined.reports, place)?));
        }
        let is_clean = counts.counts.failed == 0;
        examined.counts.push(counts);
        for (subject, failures) in failures {
            examined.sifted.add(&subject, failures, investigator.baseline.as_ref(), &source.place)?;
        }

        if self.purpose == Purpose::Triage && is_clean {
            let fate = obstacle
                .map_or((Category::NoLongerFailing, "every oracle holds".into()), |why| (Category::Inconclusive, why));
            examined.set_aside.push(SetAside::new(&source.place, fate.0, fate.1));
        }
        // Whether a failure is known shows only later, when it has been reduced.
        for hit in
            examined.sifted.hits.iter().filter(|_| self.purpose == Purpose::Check && investigator.known.is_empty())
        {
            examined.reports.push(Report::Failed {
                is_bisected: hit.subject.name() != subject.name(),
                place: place(&hit.failing.case),
                hit: Box::new(hit.clone()),
            });
        }
        Ok(())
    }
}

/// Where the functions of a command are from.
pub(super) struct Source<'a> {
    pub file: &'a str,
    pub place: String,
    /// Whether the user wants to hear of every function.
    pub is_named: bool,
    pub has_run_line: bool,
}

/// Puts the `checked` functions to `other`, and returns the failures that only it has.
fn against(
    other: &AnySubject,
    checked: &[(Case, Verdict)],
    counts: &mut PassCounts,
    reports: &mut Vec<Report>,
    place: impl Fn(&Case) -> String,
) -> Result<Vec<(Case, Verdict)>, LlcError> {
    let answers = other.second_opinion(&checked.iter().map(|(case, _)| case).collect::<Vec<_>>())?;
    let output = |case: &Case, verdict: &Verdict| verdict.rewritten.as_deref().unwrap_or(&case.function).to_string();
    let (name, mut failures) = (other.llc().map_or("the built-in pass".into(), |llc| llc.name()), Vec::new());
    for ((case, ours), answer) in checked.iter().zip(answers) {
        let answer = answer.ok();
        let agreement = answer
            .as_ref()
            .map_or(Agreement::Unknown, |(case, theirs)| Agreement::of(ours, theirs, case.function.file_target()));
        let outputs = answer
            .as_ref()
            .filter(|_| agreement == Agreement::Text)
            .map(|theirs| (output(case, ours), output(&theirs.0, &theirs.1)));
        counts.add_agreement(agreement);
        reports.push(Report::Against { place: place(case), other: name.clone(), agreement, outputs });
        failures.extend(answer.filter(|_| agreement != Agreement::Same));
    }
    Ok(failures)
}
