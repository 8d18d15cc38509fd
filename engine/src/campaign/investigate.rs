//! Turns a failure into a finding: confirms it, reduces it, and asks other releases about it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::buckets::{Hit, Task};
use super::finding::{self, Finding, Record, Recurrence, Release, bucket_id, header, shell_words};
use super::lit::lit_test;
use crate::generate::shape_of;
use crate::interp::Settings;
use crate::llvm::{Cancel, Llc, LlcError};
use crate::oracle::{Case, Cause, Kind, Reduced, Status, Subject, reduce_failure, translate};
use crate::target::{Target, TargetSpec};

pub(crate) struct Investigator {
    /// Further llcs to try each finding on.
    pub releases: Vec<Arc<Llc>>,
    pub baseline: Option<Arc<Llc>>,
    /// The ids of stored buckets.
    pub known: FxHashSet<String>,
    pub cancel: Cancel,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hidden {
    Known,
    Baseline,
}

impl std::fmt::Display for Hidden {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Hidden::Known { "known" } else { "the baseline fails too" })
    }
}

pub(super) enum Conclusion {
    New(Box<Finding>),
    Hidden {
        id: String,
        cause: Cause,
        why: Hidden,
    },
    /// It does not fail again on its own.
    Flaky,
}

impl Investigator {
    /// What was reached, and the error that cut it short, if one did. A failure is never lost to an error.
    pub(super) fn investigate(&self, task: &Task) -> (Conclusion, Option<LlcError>) {
        let (hit, mut failing) = (&task.hit, task.hit.failing.clone());
        match self.try_investigate(task, &mut failing) {
            Ok(conclusion) => (conclusion, None),
            Err(error) => (self.unfinished(hit, &failing), Some(error)),
        }
    }

    /// The conclusion about `failing`, a form of `hit`, without running anything.
    pub(super) fn unfinished(&self, hit: &Hit, failing: &Reduced) -> Conclusion {
        self.if_known(hit, failing).unwrap_or_else(|| {
            let mut finding = finding(hit, failing);
            finding.record.baseline =
                self.baseline.as_ref().map(|_| Recurrence::CouldNotTell("the run ended before it was asked".into()));
            Conclusion::New(Box::new(finding))
        })
    }

    /// Puts a stored finding to the baseline and the further llcs.
    pub(super) fn ask_about(&self, finding: &mut Finding) -> Result<(), LlcError> {
        if finding.record.llc.is_some() {
            if let Some(baseline) = &self.baseline {
                finding.record.baseline = Some(finding.replay(Some(baseline))?);
            }
            for llc in &self.releases {
                let answer = (release(llc), finding.replay(Some(llc))?);
                finding.record.releases.retain(|old| old.0 != answer.0);
                finding.record.releases.push(answer);
            }
        }
        Ok(())
    }

    fn if_known(&self, hit: &Hit, failing: &Reduced) -> Option<Conclusion> {
        let id = bucket_id(&hit.subject, &failing.case, &failing.cause);
        self.known.contains(&id).then(|| Conclusion::Hidden { id, cause: failing.cause.clone(), why: Hidden::Known })
    }

    fn try_investigate(&self, task: &Task, failing: &mut Reduced) -> Result<Conclusion, LlcError> {
        let hit = &*task.hit;
        let in_llc = |llc, failing: &Reduced| recurrence(&hit.subject.in_llc(llc), &failing.case, &failing.cause);
        let in_baseline = |failing: &Reduced| {
            let id = bucket_id(&hit.subject, &failing.case, &failing.cause);
            Conclusion::Hidden { id, cause: failing.cause.clone(), why: Hidden::Baseline }
        };
        // Most spares are the old bug again, which shows without reducing them.
        if let Some(baseline) = self.baseline.as_ref().filter(|_| task.is_spare)
            && in_llc(baseline, failing)? == Recurrence::Fails
        {
            return Ok(in_baseline(failing));
        }
        if let Some(hidden) = self.if_known(hit, failing) {
            return Ok(hidden);
        }
        let Some(confirmed) = confirm(&hit.subject, failing)? else { return Ok(Conclusion::Flaky) };
        let stop;
        (*failing, stop) = reduce_failure(&hit.subject, confirmed, &self.cancel);
        if let Some(error) = stop {
            return Err(error);
        }
        if let Some(hidden) = self.if_known(hit, failing) {
            return Ok(hidden);
        }
        let baseline = self.baseline.as_ref().map(|llc| in_llc(llc, failing)).transpose()?;
        if baseline == Some(Recurrence::Fails) {
            return Ok(in_baseline(failing));
        }
        hit.subject.complete(&failing.case, &mut failing.verdict)?;
        let mut finding = finding(hit, failing);
        finding.test = lit_test(&hit.subject, failing)?;
        finding.record.fully_reduced = true;
        finding.record.baseline = baseline;
        for llc in &self.releases {
            finding.record.releases.push((release(llc), in_llc(llc, failing)?));
        }
        Ok(Conclusion::New(Box::new(finding)))
    }
}

/// The failure once more, alone: if possible on the first start states of `mirsmith check`, so that
/// the reproducer needs no seed.
fn confirm(subject: &Subject, failing: &Reduced) -> Result<Option<Reduced>, LlcError> {
    let usual = Settings { seed: 0, states: 8, ..failing.case.settings };
    let cases = [Case { settings: usual, ..failing.case.clone() }, failing.case.clone()];
    for case in cases {
        let verdict = subject.check_one(&case)?;
        if let Some(cause) = Cause::of(&case, &verdict).filter(|cause| *cause == failing.cause) {
            return Ok(Some(Reduced { case, verdict, cause }));
        }
    }
    Ok(None)
}

/// Puts `case` to `subject`, in the dialect of its llc, and says whether it fails with `cause`.
pub(super) fn recurrence(subject: &Subject, case: &Case, cause: &Cause) -> Result<Recurrence, LlcError> {
    let own = case.function.target();
    let target = Target::from_spec(&TargetSpec {
        llvm: subject.llc().map_or(own.llvm(), |llc| llc.major()),
        ..own.spec().clone()
    });
    let function = match target.map_err(|error| error.to_string()).and_then(|target| translate(&case.function, target))
    {
        Ok(function) => function,
        Err(why) => return Ok(Recurrence::CouldNotTell(why)),
    };
    match subject.accepts(function.target()) {
        Err(error @ (LlcError::Refused { .. } | LlcError::NoBackend { .. })) => {
            return Ok(Recurrence::CouldNotTell(error.to_string()));
        }
        other => other?,
    }
    let case = case.with_function(function);
    let verdict = subject.check_one(&case)?;
    let was_read = matches!(verdict.status, Status::Inconclusive(_)) && subject.printed(&case)?.is_some();
    Ok(match (Cause::of(&case, &verdict), verdict.status) {
        (Some(other), _) if other == *cause => Recurrence::Fails,
        (Some(other), _) => Recurrence::FailsOtherwise(other.to_string()),
        // The other oracles held, and a reduced case of theirs often has nothing left to observe.
        (None, Status::Inconclusive(_)) if cause.kind != Kind::Miscompile && (subject.llc().is_none() || was_read) => {
            Recurrence::Passes
        }
        (None, Status::Rejected(why) | Status::Inconclusive(why)) => Recurrence::CouldNotTell(why),
        (None, _) => Recurrence::Passes,
    })
}

fn release(llc: &Llc) -> Release {
    Release { program: llc.location(), version: llc.version().to_owned() }
}

fn finding(hit: &Hit, failing: &Reduced) -> Finding {
    let (subject, Reduced { case, verdict, cause }) = (&hit.subject, failing);
    let file = |case: &Case| format!("{}{}", header(subject, case), case.module());
    let flags = [case.function.target().llc_flags(), subject.pass_flags()].concat();
    let command = match subject.llc() {
        Some(llc) => {
            format!("{} -verify-machineinstrs reduced.mir -o -", shell_words([llc.location()].iter().chain(&flags)))
        }
        None => format!("mirsmith check {} reduced.mir", shell_words(&flags)),
    };
    let record = Record {
        format: finding::FORMAT,
        id: bucket_id(subject, case, cause),
        kind: cause.kind,
        pass: subject.name().to_owned(),
        cause: cause.clone(),
        shape: shape_of(&case.function),
        hits: 1,
        origin: hit.origin.clone(),
        fully_reduced: false,
        instructions: case.function.all_insts().count(),
        target: case.function.target().spec().clone(),
        action: subject.action(),
        llc: subject.llc().map(|llc| release(llc)),
        command,
        settings: case.settings,
        witness: verdict.failure().and_then(|failure| failure.witness.as_deref().cloned()),
        detail: verdict.failure().map_or(String::new(), |failure| failure.detail.clone()),
        releases: Vec::new(),
        baseline: None,
    };
    let output = verdict.rewritten.as_ref().map(|function| function.to_string());
    Finding { record, original: file(&hit.failing.case), reduced: file(case), output, test: None }
}
