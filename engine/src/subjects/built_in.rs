//! The built-in passes and the rematerializer, as subjects.

use std::sync::Arc;

use super::{Action, AnySubject, Subject, Tool};
use crate::llvm::{LlcError, Stage};
use crate::oracle::judge::{self, Authority};
use crate::oracle::{Case, Failure, Named, Pass, Rule, Status, Verdict, Visit, one_by_one, remat};
use crate::passes::{PassError, Pipeline, PipelineError};

/// The name under which the rematerializer is a pass.
pub(crate) const REMAT: &str = "remat";

/// From the value of `-run-pass` or `-passes`.
pub(crate) fn built_in(passes: &str) -> Result<AnySubject, PipelineError> {
    Ok(match Tool::named(passes) {
        Some(tool) => Arc::new(tool),
        None if passes == REMAT => Arc::new(Remat),
        None => Arc::new(BuiltIn { name: passes.to_owned(), pipeline: Pipeline::parse(passes)? }),
    })
}

/// A subject that has the name of any pass and does nothing, for a job that only generates.
pub(crate) fn placeholder(passes: &str) -> AnySubject {
    built_in(passes).unwrap_or_else(|_| Arc::new(BuiltIn { name: passes.to_owned(), pipeline: Pipeline::default() }))
}

struct BuiltIn {
    name: String,
    pipeline: Pipeline,
}

impl BuiltIn {
    fn run(&self, case: &Case) -> Verdict {
        let mut after = Box::new(case.function.clone());
        match self.pipeline.run_checked(&mut after) {
            Ok(false) => judge::unchanged(case),
            Ok(true) => {
                let keeps_intervals = self.pipeline.preserves_live_intervals();
                match keeps_intervals.then(|| judge::disconnected_register(&case.function, &after)).flatten() {
                    Some(failure) => Verdict::with_output(failure, after),
                    None => judge::judge(case, after, Authority::Ours),
                }
            }
            Err(PassError::Invariant { invariant, detail, .. }) => Verdict::with_output(
                Failure::new(Rule::Invariant(Named::new(invariant.key(), invariant)), detail),
                after,
            ),
            Err(refused) => Verdict::without_output(Status::Rejected(refused.to_string())),
        }
    }
}

impl Pass for BuiltIn {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        one_by_one(cases, visit, |case| judge::in_process(case, || self.run(case)))
    }
}

impl Subject for BuiltIn {
    fn stage(&self) -> Stage {
        Stage::first(&self.name)
    }

    fn action(&self) -> Action {
        Action::BuiltIn(self.name.clone())
    }
}

struct Remat;

impl Pass for Remat {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        one_by_one(cases, visit, |case| {
            let Some(script) = &case.script else {
                return Verdict::without_output(Status::Rejected(
                    "no `# REMAT:` lines say which operations to apply".into(),
                ));
            };
            judge::in_process(case, || match remat::check(&case.function, script, &case.settings) {
                Ok(after) => judge::judge(case, Box::new(after), Authority::Ours),
                Err(remat::Failure { invariant, detail, function, witness }) => {
                    let broken = || Rule::Invariant(Named::new(invariant.key(), invariant));
                    let rule = witness.as_deref().map_or_else(broken, Rule::of_witness);
                    Verdict::with_output(Failure { rule, detail, witness }, function)
                }
            })
        })
    }
}

impl Subject for Remat {
    fn stage(&self) -> Stage {
        Stage::first(REMAT)
    }

    fn action(&self) -> Action {
        Action::BuiltIn(REMAT.into())
    }
}
