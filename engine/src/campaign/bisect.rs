//! Pins a failure of llc's whole pipeline on the first pass that breaks the function.

use std::sync::Arc;

use crate::llvm::{Llc, LlcError, LlcPasses, Outcome, Request, Stage};
use crate::oracle::{Case, Subject, Verdict};

/// `case` fails with `verdict` after all of `stages`. Returns the narrowest subject that fails, with its case and verdict.
pub(super) fn bisect(
    llc: &Arc<Llc>,
    stages: &[Stage],
    case: Case,
    mut verdict: Verdict,
) -> Result<(Subject, Case, Verdict), LlcError> {
    let through = |last: usize| Subject::Llc(llc.clone(), LlcPasses::Through(stages[0].clone(), stages[last].clone()));
    let (mut low, mut failing) = (0, stages.len() - 1);
    while low < failing {
        let middle = (low + failing) / 2;
        match through(middle).check_one(&case)? {
            earlier if earlier.failure().is_some() => (failing, verdict) = (middle, earlier),
            _ => low = middle + 1,
        }
    }

    // A pass that fails alone makes a better report, and shares its bucket with that pass's own job.
    // The next one is a suspect too: where a target has inserted it behind another, llc stops only after both.
    for (position, suspect) in stages.iter().enumerate().skip(failing).take(2) {
        let carry = LlcPasses::UpTo(stages[0].clone(), suspect.clone());
        let arrived = match position {
            0 => case.clone(),
            _ => match llc.run_one(Request { passes: &carry, verify: false }, &case.function)? {
                Outcome::Output(function) => case.with_function(*function),
                _ => break,
            },
        };
        let alone = Subject::Llc(llc.clone(), LlcPasses::RunPass(suspect.pass.clone()));
        let alone_verdict = alone.check_one(&arrived)?;
        if alone_verdict.failure().map(|failure| failure.kind) == verdict.failure().map(|failure| failure.kind) {
            return Ok((alone, arrived, alone_verdict));
        }
    }
    Ok((through(failing), case, verdict))
}
