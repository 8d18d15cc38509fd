//! Holds a pass in llc's new pass manager to what it prints in the legacy one.

use std::sync::Arc;

use super::{Action, AnySubject, Subject};
use crate::llvm::{Invocation, Llc, LlcError, LlcPasses, Outcome, Request, Stage};
use crate::oracle::{Case, Failure, Pass, Reason, Rule, Status, Verdict, Visit};
use crate::target::Target;

pub(crate) struct Managers {
    pub llc: Arc<Llc>,
    /// Of one pass, with `-run-pass`.
    pub legacy: Invocation,
}

impl Managers {
    fn new_manager(&self, target: Target) -> Invocation {
        self.legacy.with(LlcPasses::like_legacy(self.legacy.passes.name(), target.arch()))
    }
}

impl Pass for Managers {
    /// A case that fails in the legacy manager is the pass's failure, not the manager's, and is inconclusive here.
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        let inputs: Vec<_> = cases.iter().map(|case| &case.function).collect();
        let no_output = || Verdict::without_output(Status::Unknown(Reason::OneManager));
        let mut legacy = Vec::new();
        for (index, outcome) in
            self.llc.run_all(Request { invocation: &self.legacy, verify: true }, &inputs)?.into_iter().enumerate()
        {
            if let Outcome::Output(function) = outcome {
                legacy.push((index, function));
            } else if visit(index, no_output()).is_break() {
                return Ok(());
            }
        }
        let inputs: Vec<_> = legacy.iter().map(|output| inputs[output.0]).collect();
        let Some(first) = inputs.first() else { return Ok(()) };
        let (invocation, pass) = (&self.new_manager(first.file_target()), self.legacy.passes.name());
        self.llc.run(Request { invocation, verify: false }, &inputs, &mut |position, outcome| {
            let (index, expected) = &legacy[position];
            let verdict = match outcome {
                Outcome::Output(actual) if expected.same_code(&actual) => Verdict::without_output(Status::Compared),
                Outcome::Output(actual) => {
                    let detail = format!("-run-pass={pass} prints:\n{expected}\n-passes={pass} prints:\n{actual}");
                    Verdict::without_output(Failure::new(Rule::ManagersDiffer, detail))
                }
                Outcome::Aborted(abort) => Verdict::without_output(Failure::new(
                    Rule::NewManager { death: abort.death, frames: abort.frames },
                    abort.log,
                )),
                Outcome::Rejected(_) | Outcome::Unreadable(_) => no_output(),
            };
            visit(*index, verdict)
        })
    }

    fn prefers_batches(&self) -> bool {
        true
    }
}

impl Subject for Managers {
    fn stage(&self) -> Stage {
        Stage::first(self.legacy.passes.name())
    }

    fn action(&self) -> Action {
        Action::Managers(self.legacy.clone())
    }

    fn llc(&self) -> Option<&Arc<Llc>> {
        Some(&self.llc)
    }

    fn in_llc(&self, llc: &Arc<Llc>) -> AnySubject {
        Arc::new(Managers { llc: llc.clone(), legacy: self.legacy.clone() })
    }

    fn accepts(&self, target: Target) -> Result<(), LlcError> {
        self.llc.accepts(target, &self.new_manager(target))
    }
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
        let llc = Arc::new(Llc::open("llc-22".as_ref(), LlcLimits::default(), &Cancel::default()).unwrap());
        let target = testing::riscv(22);
        let recipe = Recipe { target, pass: "branch-folder", form: Form::Ssa, shape: Shape::Pipeline };
        let text: String = (0..40).map(|index| recipe.nth(1, index).to_string()).collect();
        for pass in ["machine-sink", "branch-folder", "block-placement"] {
            let carried =
                testing::llc(target, &["-start-before=finalize-isel", &format!("-stop-before={pass}")], &text);
            let functions = Module::parse(&carried.unwrap(), target).unwrap().functions;
            let cases: Vec<_> = functions.into_iter().map(|input| Case::new(input, Settings::default())).collect();
            let verdicts =
                Managers { llc: llc.clone(), legacy: LlcPasses::RunPass(pass.into()).into() }.check(&cases).unwrap();
            assert!(verdicts.iter().all(Verdict::is_compared), "{pass}");
        }
    }
}
