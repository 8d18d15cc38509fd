//! Reduces a failing case while it keeps failing in the same way.

use super::{Case, Cause, Subject, Verdict};
use crate::generate::shape_of;
use crate::llvm::{Cancel, LlcError};
use crate::mir::Module;
use crate::reduce::{self, Options, Predicate};

/// A failing case with what is known about it.
#[derive(Clone, Debug)]
pub(crate) struct Reduced {
    pub case: Case,
    pub verdict: Verdict,
    pub cause: Cause,
}

/// The smallest case found that fails as `failing` does, and the error that ended the search early, if one did.
pub(crate) fn reduce_failure(subject: &Subject, failing: Reduced, cancel: &Cancel) -> (Reduced, Option<LlcError>) {
    let mut predicate = SameFailure { subject, cancel, original: &failing };
    let (module, stop) = match reduce::reduce(&failing.case.module(), &mut predicate, &Options::default()) {
        Ok(module) => (module, None),
        Err(stopped) => (stopped.best, Some(stopped.reason)),
    };
    let case = predicate.case(&module);
    match subject.check_one(&case).map(|verdict| (Cause::of(&case, &verdict), verdict)) {
        Ok((Some(cause), verdict)) => (Reduced { case, verdict, cause }, stop),
        Ok((None, _)) => (failing, stop),
        Err(error) => (failing, Some(error)),
    }
}

struct SameFailure<'a> {
    subject: &'a Subject,
    cancel: &'a Cancel,
    original: &'a Reduced,
}

impl SameFailure<'_> {
    fn case(&self, module: &Module) -> Case {
        Case {
            ir: module.ir.as_deref().map(Into::into),
            ..self.original.case.with_function(module.functions[0].clone())
        }
    }
}

impl Predicate for SameFailure<'_> {
    type Stop = LlcError;

    fn batch_size(&self) -> usize {
        if self.subject.llc().is_some() { 32 } else { 1 }
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, LlcError> {
        if self.cancel.requested() {
            return Err(LlcError::Cancelled);
        }
        let shape = shape_of(&self.original.case.function);
        let eligible = |module: &Module| module.functions.len() == 1 && shape_of(&module.functions[0]) <= shape;
        let cases: Vec<_> =
            candidates.iter().filter(|module| eligible(module)).map(|module| self.case(module)).collect();
        let verdicts = self.subject.check(&cases)?;
        let mut causes = cases.iter().zip(&verdicts).map(|(case, verdict)| Cause::of(case, verdict));
        let mut is_same = || causes.next().flatten().is_some_and(|cause| cause.is_part_of(&self.original.cause));
        Ok(candidates.iter().map(|module| eligible(module) && is_same()).collect())
    }
}
