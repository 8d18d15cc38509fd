//! Compares the outputs of two subjects on the same function.

use std::ops::ControlFlow;

use super::{Case, Failure, Kind, Status, Subject, Verdict, translate};
use crate::llvm::{Llc, LlcError, LlcPasses, Outcome, Request};
use crate::mir::Function;
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agreement {
    /// The same code, up to register numbers.
    Same,
    /// Other code, and both do what the input does.
    Text,
    /// One of the two fails, or both do in different ways.
    Behaviour,
    /// One side refused the input, or the outputs differ and could not be run.
    Unknown,
}

impl std::fmt::Display for Agreement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Agreement::Same => "the same",
            Agreement::Text => "differs in text only",
            Agreement::Behaviour => "differs in behaviour",
            Agreement::Unknown => "could not be compared",
        })
    }
}

/// How the other subject fared on a case.
pub(crate) struct Comparison {
    pub agreement: Agreement,
    /// The case in the other's dialect, with its verdict, if it could be put so.
    pub other: Option<(Case, Verdict)>,
}

/// Puts `cases`, on which one subject gave `verdicts`, to `other`, whose dialect is that of `target`.
///
/// The outputs are not compared with each other: both may do anything where the input leaves
/// freedom. They differ in behaviour exactly where one of them departs from the input.
pub(crate) fn compare_subjects(
    cases: &[Case],
    verdicts: &[Verdict],
    other: &Subject,
    target: Target,
) -> Result<Vec<Comparison>, LlcError> {
    let translated: Vec<_> =
        cases.iter().map(|case| Some(case.with_function(translate(&case.function, target).ok()?))).collect();
    let present: Vec<_> = translated.iter().flatten().cloned().collect();
    let mut others = other.check(&present)?.into_iter();
    let compare = |(case, ours): (Option<Case>, &Verdict)| {
        let other = case.and_then(|case| Some((case, others.next()?)));
        Comparison {
            agreement: other.as_ref().map_or(Agreement::Unknown, |other| agreement(ours, &other.1, target)),
            other,
        }
    };
    Ok(translated.into_iter().zip(verdicts).map(compare).collect())
}

fn agreement(a: &Verdict, b: &Verdict, target: Target) -> Agreement {
    let same_output = match (&a.rewritten, &b.rewritten) {
        (Some(a), Some(b)) => translate(a, target).is_ok_and(|a| a.same_code(b)),
        (a, b) => a.is_none() && b.is_none(),
    };
    match (&a.status, &b.status) {
        (Status::Rejected(_), _) | (_, Status::Rejected(_)) => Agreement::Unknown,
        (Status::Failed(a), Status::Failed(b)) if same_output && (a.kind, &a.rule) == (b.kind, &b.rule) => {
            Agreement::Same
        }
        (Status::Failed(_), _) | (_, Status::Failed(_)) => Agreement::Behaviour,
        _ if same_output => Agreement::Same,
        (Status::Compared, Status::Compared) => Agreement::Text,
        _ => Agreement::Unknown,
    }
}

/// Holds llc's new pass manager to what the legacy one prints. A case that fails in the legacy one
/// is the pass's failure, not the manager's, and is inconclusive here.
pub(super) fn compare_managers(
    llc: &Llc,
    pass: &str,
    cases: &[Case],
    visit: &mut dyn FnMut(usize, Verdict) -> ControlFlow<()>,
) -> Result<(), LlcError> {
    let mut legacy: Vec<(usize, Box<Function>)> = Vec::new();
    let mut flow = ControlFlow::Continue(());
    let inputs: Vec<_> = cases.iter().map(|case| &case.function).collect();
    llc.run(Request { passes: &LlcPasses::RunPass(pass.into()), verify: true }, &inputs, &mut |index, outcome| {
        match outcome {
            Outcome::Output(function) => legacy.push((index, function)),
            _ => {
                flow = visit(
                    index,
                    Verdict::without_output(Status::Inconclusive("no output from the legacy pass manager".into())),
                )
            }
        }
        flow
    })?;
    if flow.is_break() {
        return Ok(());
    }
    legacy.sort_by_key(|output| output.0);
    let inputs: Vec<_> = legacy.iter().map(|output| inputs[output.0]).collect();
    let Some((_, first)) = legacy.first() else { return Ok(()) };
    let passes = LlcPasses::like_legacy(pass, first.target().arch());
    llc.run(Request { passes: &passes, verify: false }, &inputs, &mut |position, outcome| {
        let (index, expected) = &legacy[position];
        let verdict = match outcome {
            Outcome::Output(actual) if expected.same_code(&actual) => Verdict::without_output(Status::Compared),
            Outcome::Output(actual) => {
                let detail = format!("-run-pass={pass} prints:\n{expected}\n-passes={pass} prints:\n{actual}");
                Verdict::without_output(Failure::new(
                    Kind::Invariant,
                    "the two pass managers print different code",
                    detail,
                ))
            }
            Outcome::Aborted(abort) => {
                let failure = Failure::from(abort);
                Verdict::without_output(Failure { rule: format!("new pass manager only: {}", failure.rule), ..failure })
            }
            Outcome::Rejected(why) | Outcome::Unreadable(why) => Verdict::without_output(Status::Inconclusive(why)),
        };
        visit(*index, verdict)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::{Form, Recipe, Shape};
    use crate::interp::Settings;
    use crate::llvm::{Cancel, LlcLimits};
    use crate::mir::Module;
    use crate::testing;

    #[test]
    #[ignore = "needs llc-22"]
    fn both_managers_get_the_same_options_and_analyses() {
        let llc = std::sync::Arc::new(Llc::open("llc-22".as_ref(), LlcLimits::default(), &Cancel::default()).unwrap());
        let target = testing::riscv(22);
        let recipe = Recipe { target, pass: "branch-folder", form: Form::Ssa, shape: Shape::Pipeline };
        let text: String = (0..40).map(|index| recipe.nth(1, index).to_string()).collect();
        for pass in ["machine-sink", "branch-folder", "block-placement"] {
            let carried =
                testing::llc(target, &["-start-before=finalize-isel", &format!("-stop-before={pass}")], &text);
            let functions = Module::parse(&carried.unwrap(), target).unwrap().functions;
            let cases: Vec<_> = functions.into_iter().map(|input| Case::new(input, Settings::default())).collect();
            let verdicts = Subject::Managers(llc.clone(), pass.into()).check(&cases).unwrap();
            assert!(verdicts.iter().all(Verdict::is_compared), "{pass}");
        }
    }
}
