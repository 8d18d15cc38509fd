//! Keeps the verifier failures of a pass from ending one llc process after another.
//!
//! llc first runs without its verifier, and ours picks out the outputs that break a rule. llc is
//! asked about one output for each of our rules, and its answer stands for the others. The functions
//! that were changed and look well then go through llc's verifier in one process. An unchanged one
//! was verified when llc read it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::InLlc;
use crate::llvm::{LlcError, Outcome};
use crate::mir::Function;
use crate::oracle::{Case, Failure, Kind, Verdict, Visit, judge};
use crate::verify::{Rules, verify};

/// A smaller batch costs less if it is simply rerun.
pub(super) const MIN_BATCH: usize = 48;

/// Checks the cases at `pending`. llc's verifier is known to fail on `culprit`.
pub(super) fn check(
    subject: &InLlc,
    cases: &[Case],
    pending: &[usize],
    culprit: Option<usize>,
    visit: &mut Visit,
) -> Result<(), LlcError> {
    let (mut to_verify, mut suspects) = (Vec::new(), BTreeMap::<String, Vec<(usize, Failure, Box<Function>)>>::new());
    let flow = subject.run(cases, pending, false, &mut |index, outcome| {
        match outcome {
            Outcome::Output(after) if culprit == Some(index) || !cases[index].function.same_code(&after) => {
                match verify(&after, Rules::Llvm).first().map(|violation| judge::broken(violation, &after)) {
                    Some(failure) => suspects.entry(failure.rule.key()).or_default().push((index, failure, after)),
                    None => to_verify.push(index),
                }
            }
            Outcome::Unreadable(_) => to_verify.push(index),
            outcome => return visit(index, subject.verdict(&cases[index], outcome)),
        }
        ControlFlow::Continue(())
    })?;
    if flow.is_break() {
        return Ok(());
    }
    for mut alike in suspects.into_values() {
        alike.sort_by_key(|suspect| suspect.0);
        let (sample, mut answer) = (alike[0].0, None);
        let _ = subject.run(cases, &[sample], true, &mut |_, outcome| {
            answer = judge::outcome(&cases[sample], outcome, judge::Authority::Llc).failure().cloned();
            ControlFlow::Continue(())
        })?;
        let Some(answer) = answer.filter(|failure| failure.ends_llc() && failure.kind() == Kind::Verifier) else {
            to_verify.extend(alike.iter().map(|suspect| suspect.0));
            continue;
        };
        for (index, ours, after) in alike {
            let failure = if index == sample { answer.clone() } else { Failure { rule: answer.rule.clone(), ..ours } };
            if visit(index, judge::with_input_names(&cases[index], Verdict::with_output(failure, after))).is_break() {
                return Ok(());
            }
        }
    }
    to_verify.sort_unstable();
    subject
        .run(cases, &to_verify, true, &mut |index, outcome| visit(index, subject.verdict(&cases[index], outcome)))
        .map(drop)
}
