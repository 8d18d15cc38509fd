//! What every command does with failures: it asks the baseline about each, and bisects the new ones.

use std::sync::Arc;

use super::IrReproducer;
use super::finding::{Recurrence, bucket_id};
use super::summary::{Hidden, HiddenEntry};
use crate::interp::{self, Equivalence};
use crate::llvm::{Llc, LlcError, LlcPasses, running_pass};
use crate::oracle::{Case, Cause, Kind, Reason, Reduced, Status, Verdict, translate};
use crate::subjects::{Action, AnySubject, Blamed, Opinion, blame};

/// One failure.
#[derive(Clone)]
pub(crate) struct Hit {
    pub subject: AnySubject,
    pub failing: Reduced,
    /// The file or the campaign that the function is from.
    pub input: String,
    /// The IR that it was compiled from.
    pub ir: Option<IrReproducer>,
    /// How the baseline fared on the input.
    pub baseline: Option<Recurrence>,
}

impl Hit {
    pub fn id(&self, cause: &Cause) -> String {
        bucket_id(&self.subject.action(), &self.subject.name(), self.failing.case.function.target().arch(), cause)
    }

    /// Whether the candidates of both reductions can go to llc in one file, and none is meant to end it.
    pub(super) fn shares_llc_with(&self, other: &Hit) -> bool {
        let can_share = |hit: &Hit| {
            matches!(hit.failing.cause.kind, Kind::Miscompile | Kind::Verifier)
                && matches!(hit.subject.action(), Action::Llc(_))
        };
        let run = |hit: &Hit| {
            let subject = &hit.subject;
            (subject.llc().map(Arc::as_ptr), subject.action(), subject.stage(), hit.failing.case.function.file_target())
        };
        can_share(self) && can_share(other) && run(self) == run(other)
    }
}

#[derive(Default)]
pub(super) struct Sifted {
    pub hits: Vec<Hit>,
    /// One entry for each failure that the baseline has too.
    pub old: Vec<HiddenEntry>,
}

impl Sifted {
    /// Adds the failures among `checked`, which are cases of `subject` from `input`.
    pub fn add(
        &mut self,
        subject: &AnySubject,
        checked: impl IntoIterator<Item = (Case, Verdict)>,
        baseline: Option<&Arc<Llc>>,
        input: &str,
    ) -> Result<(), LlcError> {
        let failures: Vec<_> = checked.into_iter().filter(|(_, verdict)| verdict.failure().is_some()).collect();
        let answers = match baseline.filter(|_| !failures.is_empty()) {
            Some(llc) => {
                let asked: Vec<_> = failures.iter().map(|(case, verdict)| (case, verdict)).collect();
                recurrences(&subject.in_llc(llc), &asked)?.into_iter().map(Some).collect()
            }
            None => vec![None; failures.len()],
        };
        let (old, new): (Vec<_>, Vec<_>) =
            failures.into_iter().zip(answers).partition(|failure| failure.1 == Some(Recurrence::Fails));
        for ((case, verdict), _) in old {
            let cause = verdict.failure().expect("only failures are left").rule.clone().into();
            let id = bucket_id(&subject.action(), &subject.name(), case.function.target().arch(), &cause);
            self.old.push(HiddenEntry { id, hits: 1, why: Hidden::Baseline });
        }
        let (failures, answers): (Vec<_>, Vec<_>) = new.into_iter().unzip();
        for (Blamed { subject: narrowest, case, verdict }, baseline) in
            blame(subject, failures)?.into_iter().zip(answers)
        {
            let ir = [&narrowest, subject].into_iter().find_map(IrReproducer::of);
            let hit = |failing| Hit { subject: narrowest, failing, input: input.to_owned(), ir, baseline };
            self.hits.extend(Reduced::new(case, verdict).map(hit));
        }
        Ok(())
    }
}

/// Whether `other` fails on each case in the way that the verdict beside it says.
pub(super) fn recurrences(other: &AnySubject, failures: &[(&Case, &Verdict)]) -> Result<Vec<Recurrence>, LlcError> {
    let cases: Vec<_> = failures.iter().map(|failure| failure.0).collect();
    let answers = other.second_opinion(&cases)?.into_iter().zip(failures);
    let is_one_pass = matches!(other.action().invocation().passes, LlcPasses::RunPass(list) if !list.contains(','));
    let recurrence = |(answer, &(_, verdict)): (_, &(&Case, &Verdict))| {
        let kind = verdict.kind().expect("only failures are put to another subject");
        Recurrence::of(answer, kind, |theirs| is_same_failure(verdict, theirs, is_one_pass))
    };
    Ok(answers.map(recurrence).collect())
}

/// Both are failures on one input. Of several passes, the same one must have ended llc. Wrong code
/// is the same if our output does what theirs does, so that a second bug beside the first still shows.
fn is_same_failure(ours: &Verdict, (case, theirs): (&Case, &Verdict), is_one_pass: bool) -> bool {
    let Some((a, b)) = ours.failure().zip(theirs.failure()) else { return false };
    let Some((first, second)) = a.witness.as_ref().zip(b.witness.as_ref()) else {
        let passes = running_pass(&a.detail).zip(running_pass(&b.detail));
        return a.rule.portable() == b.rule.portable() && (is_one_pass || passes.is_none_or(|(a, b)| a == b));
    };
    let our_output = ours.rewritten.as_ref().and_then(|output| translate(output, case.function.file_target()).ok());
    match our_output.zip(theirs.rewritten.as_deref()) {
        Some((ours, theirs)) if ours.same_code(theirs) => return true,
        Some((ours, theirs)) => match interp::refines(theirs, &ours, &case.settings) {
            Equivalence::Refines => return true,
            Equivalence::Differs(_) => return false,
            Equivalence::Inconclusive(_) => {}
        },
        None => {}
    }
    first.state == second.state
        && first.differences.len() == second.differences.len()
        && first.differences.iter().zip(&second.differences).all(|(a, b)| a.is_like(b))
}

impl Recurrence {
    /// From another subject's answer about a failure of this kind.
    pub(super) fn of(answer: Opinion, kind: Kind, is_same: impl FnOnce((&Case, &Verdict)) -> bool) -> Recurrence {
        let (case, verdict) = match answer {
            Ok(answer) => answer,
            Err(why) => return Recurrence::CouldNotTell(why),
        };
        // The other oracles held, and a reduced case of theirs often has nothing left to observe.
        let is_well_formed = matches!(
            verdict.status,
            Status::Inconclusive(_) | Status::Unknown(Reason::BeforeSelection | Reason::Untranslated)
        );
        match verdict.obstacle() {
            Some(why) if verdict.is_unchecked() && (kind == Kind::Miscompile || !is_well_formed) => {
                Recurrence::CouldNotTell(why)
            }
            _ if verdict.failure().is_none() => Recurrence::Passes,
            _ if is_same((&case, &verdict)) => Recurrence::Fails,
            _ => Recurrence::FailsOtherwise(
                Cause::of(&case, &verdict).map(|cause| cause.to_string()).unwrap_or_default(),
            ),
        }
    }
}
