//! Turns a failure into a finding: confirms it, reduces it, and asks other releases about it.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::finding::{self, Finding, Record, Recurrence, Release, header, shell_words, verifier_flag};
use super::hits::recurrences;
use super::{Hit, IrReproducer, Known, provenance, reach, submission};
use crate::generate::Shape;
use crate::interp::Settings;
use crate::llvm::{Cancel, Llc, LlcError};
use crate::oracle::{Case, Cause, FirstWrong, Kind, Pass, Reduced, Verdict, pooled, reduce_failure, reduce_failure_if};
use crate::subjects::{AnySubject, Blamed, blame_again};

pub(crate) struct Investigator {
    /// Further llcs to try each finding on.
    pub releases: Vec<Arc<Llc>>,
    pub baseline: Option<Arc<Llc>>,
    pub known: Known,
    /// Whether findings are stored. If not, they are reduced only to be told from known ones.
    pub stores: bool,
    pub cancel: Cancel,
    pub best: BestSoFar,
}

/// The best finding of each bucket so far. Only such a one is worth the llc runs that make it fit to
/// send. The one that is kept in the end was the best when it came, whatever the order.
#[derive(Default)]
pub(crate) struct BestSoFar(Mutex<FxHashMap<String, Finding>>);

impl BestSoFar {
    fn admits(&self, finding: &Finding) -> bool {
        let mut best = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_best = best.get(&finding.record.id).is_none_or(|old| finding.rank() <= old.rank());
        best.extend(is_best.then(|| (finding.record.id.clone(), finding.clone())));
        is_best
    }
}

pub(super) enum Conclusion {
    New(Box<Finding>),
    Known {
        id: String,
        cause: Cause,
    },
    /// It does not fail again on its own.
    Flaky,
}

impl Investigator {
    /// For each hit, what was reached, and the error that cut it short, if one did. A failure is never
    /// lost to an error. Each hit must [share](Hit::shares_llc_with) llc with the first.
    pub(super) fn investigate(&self, hits: &[&Hit]) -> Vec<(Conclusion, Option<LlcError>)> {
        let Some(first) = hits.first() else { return Vec::new() };
        pooled(first.subject.clone(), hits, |hit, pass| {
            let mut failing = hit.failing.clone();
            match self.try_investigate(hit, pass, &mut failing) {
                Ok(conclusion) => (conclusion, None),
                Err(error) => (self.unfinished(hit, &failing), Some(error)),
            }
        })
    }

    /// The conclusion about `failing`, a form of `hit`, without running anything.
    pub(super) fn unfinished(&self, hit: &Hit, failing: &Reduced) -> Conclusion {
        if self.known.has_id(&hit.id(&failing.cause)) {
            known(hit, failing)
        } else {
            Conclusion::New(finding(hit, failing, hit.ir.clone()).into())
        }
    }

    /// Puts a stored finding to the baseline and the further llcs.
    pub(super) fn ask_about(&self, finding: &mut Finding) -> Result<(), LlcError> {
        if finding.record.llc.is_some() {
            if let Some(baseline) = &self.baseline {
                finding.record.baseline = Some(finding.replay(Some(baseline), &[])?);
            }
            for llc in &self.releases {
                let answer = (Release::of(llc), finding.replay(Some(llc), &[])?);
                finding.record.releases.retain(|old| old.0 != answer.0);
                finding.record.releases.push(answer);
            }
        }
        Ok(())
    }

    fn try_investigate(&self, hit: &Hit, pass: &dyn Pass, failing: &mut Reduced) -> Result<Conclusion, LlcError> {
        if self.known.has(hit)? {
            return Ok(known(hit, failing));
        }
        let Some(confirmed) = confirm(&hit.subject, failing)? else { return Ok(Conclusion::Flaky) };
        *failing = confirmed;
        if (self.stores || !self.known.is_empty()) && hit.subject.program().is_none() {
            self.reduce(hit, pass, failing)?;
        }
        let shrunk = hit.subject.program().map(|program| program.shrink(failing, &self.cancel)).transpose()?.flatten();
        let shrunk = shrunk.map(|(program, smaller)| {
            *failing = smaller;
            let subject: AnySubject = Arc::new(program);
            Hit { ir: IrReproducer::of(&subject), subject, ..hit.clone() }
        });
        let hit = shrunk.as_ref().unwrap_or(hit);
        if let Some(Blamed { subject, case, verdict }) = blame_again(&hit.subject, &failing.case, &failing.verdict)?
            && let Some(again) = Reduced::new(case, verdict)
        {
            let ir = IrReproducer::of(&subject).or(hit.subject.program().and(hit.ir.clone()));
            *failing = again.clone();
            let hit = Hit { subject, failing: again, ir, ..hit.clone() };
            return self.try_investigate(&hit, &*hit.subject, failing);
        }
        if self.known.has_reduced(hit, failing, &self.cancel)? {
            return Ok(known(hit, failing));
        }
        // All that marks a finding as reached from IR follows from this.
        let ir = if hit.ir.is_some() { hit.ir.clone() } else { self.lifted(hit, failing)? };
        let mut finding = finding(hit, failing, ir);
        if finding.ir.is_none() {
            finding.record.shape = provenance::tested_shape(&*hit.subject, failing)?;
        }
        if !self.stores {
            return Ok(Conclusion::New(finding.into()));
        }
        let is_best = self.best.admits(&finding);
        let tidy = if is_best { self.tidy(hit, failing, &mut finding)? } else { None };
        let (hit, failing) = tidy.as_ref().map_or((hit, &*failing), |tidy| (&tidy.0, &tidy.1));
        for llc in &self.releases {
            finding.record.releases.push((Release::of(llc), in_llc(hit, llc, &failing.case, &failing.verdict)?));
        }
        if is_best {
            self.add_tests(hit, failing, &mut finding)?;
        }
        Ok(Conclusion::New(Box::new(finding)))
    }

    /// IR on which the same pass fails in the same way. Each try on a hang would cost the whole time limit.
    fn lifted(&self, hit: &Hit, failing: &Reduced) -> Result<Option<IrReproducer>, LlcError> {
        if !self.stores || hit.subject.llc().is_none() || failing.verdict.kind() == Some(Kind::Hang) {
            return Ok(None);
        }
        let reached = match reach(&hit.subject, failing, &self.cancel) {
            Err(LlcError::Cancelled) => return Err(LlcError::Cancelled),
            // The finding stands even if this llc cannot compile IR.
            searched => searched.ok().and_then(Result::ok),
        };
        Ok(reached.map(|reached| IrReproducer::new(&reached.ir, reached.flags)))
    }

    /// Gives `found` the fewest flags and a telling name, unless the baseline then fares otherwise.
    fn tidy(&self, hit: &Hit, failing: &Reduced, found: &mut Finding) -> Result<Option<(Hit, Reduced)>, LlcError> {
        let Some((subject, tidy)) = submission::tidy_mir(&hit.subject, failing, &found.record)? else {
            return Ok(None);
        };
        let tidy_hit = Hit { subject, ..hit.clone() };
        if let Some(baseline) = &self.baseline
            && in_llc(&tidy_hit, baseline, &tidy.case, &tidy.verdict)?
                != in_llc(hit, baseline, &failing.case, &failing.verdict)?
        {
            return Ok(None);
        }
        let Finding { record, reduced, output, .. } = finding(&tidy_hit, &tidy, None);
        found.record = Record { shape: found.record.shape, ..record };
        (found.reduced, found.output) = (reduced, output);
        Ok(Some((tidy_hit, tidy)))
    }

    fn add_tests(&self, hit: &Hit, failing: &Reduced, finding: &mut Finding) -> Result<(), LlcError> {
        let Some(own) = hit.subject.llc() else { return Ok(()) };
        let is_current = |llc: &Llc| llc.release().major >= own.release().major;
        let answers = self.releases.iter().zip(&finding.record.releases);
        let mut fixed: Vec<_> = answers
            .filter(|(llc, answer)| is_current(llc) && answer.1 == Recurrence::Passes)
            .map(|pair| pair.0)
            .collect();
        if let Some(baseline) = self.baseline.as_ref().filter(|llc| is_current(llc))
            && in_llc(hit, baseline, &failing.case, &failing.verdict)? == Recurrence::Passes
        {
            fixed.push(baseline);
        }
        finding.test = submission::mir_test(&hit.subject, failing, &finding.record, &fixed)?;
        submission::prepare_ir(finding, own, self)
    }

    /// A new failure can be reduced to one that the baseline has too. Then it is reduced again, with care.
    fn reduce(&self, hit: &Hit, pass: &dyn Pass, failing: &mut Reduced) -> Result<(), LlcError> {
        let original = failing.clone();
        let mut stop;
        (*failing, stop) = reduce_failure(pass, original.clone(), &self.cancel);
        if let Some(baseline) = self.baseline.as_ref().filter(|_| stop.is_none()) {
            let is_new =
                |case: &Case, verdict: &Verdict| Ok(in_llc(hit, baseline, case, verdict)? != Recurrence::Fails);
            if !is_new(&failing.case, &failing.verdict)? && is_new(&original.case, &original.verdict)? {
                (*failing, stop) = reduce_failure_if(pass, original, &self.cancel, &is_new);
            }
        }
        stop.map_or(Ok(()), Err)
    }
}

fn in_llc(hit: &Hit, llc: &Arc<Llc>, case: &Case, verdict: &Verdict) -> Result<Recurrence, LlcError> {
    Ok(recurrences(&hit.subject.in_llc(llc), &[(case, verdict)])?.remove(0))
}

fn known(hit: &Hit, failing: &Reduced) -> Conclusion {
    Conclusion::Known { id: hit.id(&failing.cause), cause: failing.cause.clone() }
}

/// The failure once more, alone: if possible on the first start states of `mirsmith check`, so that
/// the reproducer needs no seed.
fn confirm(subject: &AnySubject, failing: &Reduced) -> Result<Option<Reduced>, LlcError> {
    let again = |case: Case| subject.check_one(&case).map(|verdict| Reduced::new(case, verdict));
    let usual = Settings { seed: 0, states: 8, ..failing.case.settings };
    match again(Case { settings: usual, ..failing.case.clone() })? {
        Some(confirmed)
            if confirmed.cause == failing.cause
                || failing.verdict.failure().is_some_and(|failure| failure.ends_llc()) =>
        {
            Ok(Some(confirmed))
        }
        _ => again(failing.case.clone()),
    }
}

fn finding(hit: &Hit, failing: &Reduced, ir: Option<IrReproducer>) -> Finding {
    let (subject, Reduced { case, verdict, cause, .. }) = (&hit.subject, failing);
    let file = |case: &Case| format!("{}{}", header(subject, case), case.module());
    let (flags, stage) = (subject.flags(case.function.file_target()), subject.stage());
    let command = match subject.llc() {
        Some(llc) => {
            let input = if subject.program().is_some() { "program.ll" } else { "reduced.mir" };
            format!("{}{} {input} -o -", shell_words([llc.location()].iter().chain(&flags)), verifier_flag(subject))
        }
        None => format!("mirsmith check {} reduced.mir", shell_words(&flags)),
    };
    let record = Record {
        format: finding::FORMAT,
        id: hit.id(cause),
        kind: cause.kind,
        pass: stage.pass,
        instance: stage.instance,
        cause: cause.clone(),
        shape: if ir.is_some() { Shape::Pipeline } else { provenance::untested_shape(&case.function) },
        hits: 1,
        origin: format!("{} of {}", hit.failing.case.function.name(), hit.input),
        fully_reduced: failing.is_minimal,
        instructions: case.function.all_insts().count(),
        target: case.function.file_target().spec().clone(),
        action: subject.action(),
        llc: subject.llc().map(|llc| Release::of(llc)),
        command,
        settings: case.settings,
        witness: verdict.failure().and_then(|failure| failure.witness.as_deref().cloned()),
        first_wrong: FirstWrong::of(case, verdict),
        ir_witness: None,
        ir_releases: Vec::new(),
        detail: verdict.failure().map_or(String::new(), |failure| failure.detail.clone()),
        releases: Vec::new(),
        baseline: hit.baseline.clone(),
    };
    let (original, output) = (file(&hit.failing.case), verdict.rewritten.as_ref().map(|function| function.to_string()));
    Finding { record, original, reduced: file(case), output, test: None, ir, ir_test: None }
}
