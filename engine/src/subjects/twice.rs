//! Runs a pass a second time in a way that must not change what it makes.

use std::sync::Arc;

use super::debug_info::with_debug_info;
use super::{Action, AnySubject, Subject};
use crate::llvm::{Abort, Invocation, Llc, LlcError, LlcPasses, Outcome, Request, Stage, running_pass};
use crate::mir::Function;
use crate::oracle::{Case, Caveat, Failure, Named, Pass, Reason, Rule, Status, Verdict, Visit};
use crate::target::Target;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    /// In llc's new pass manager.
    NewManager,
    /// With a debug location on each instruction, and a `DBG_VALUE` of each result.
    WithDebugInfo,
}

impl Way {
    /// How the `# twice:` line of a file names it.
    pub fn name(self) -> &'static str {
        match self {
            Way::NewManager => "new-pass-manager",
            Way::WithDebugInfo => "debug-info",
        }
    }

    pub fn named(name: &str) -> Option<Way> {
        [Way::NewManager, Way::WithDebugInfo].into_iter().find(|way| way.name() == name)
    }

    /// `plain` is of one pass, with `-run-pass`.
    pub fn invocation(self, plain: &Invocation, target: Target) -> Invocation {
        let pass = plain.passes.name();
        plain.with(match self {
            Way::NewManager => LlcPasses::like_legacy(pass, target.arch()),
            Way::WithDebugInfo => LlcPasses::RunPass(format!("mir-debugify,{pass},mir-strip-debug")),
        })
    }

    /// Debug information may change flags and register numbers that never reach the code, so only the opcodes that emit some count there.
    fn broken_rule(self, expected: &Function, actual: &Function) -> Option<Rule> {
        fn opcodes(function: &Function) -> impl Iterator<Item = &str> {
            let names =
                function.all_insts().filter(|&inst| !function.is_debug(inst)).map(|inst| function.opcode_name(inst));
            names.filter(|name| !name.ends_with("IMPLICIT_DEF"))
        }
        match self {
            Way::NewManager => (!expected.same_code(actual)).then_some(Rule::ManagersDiffer),
            Way::WithDebugInfo => opcodes(expected)
                .ne(opcodes(actual))
                .then(|| Rule::Invariant(Named::new("debug-info-changes-code", "debug information changes the code"))),
        }
    }

    /// `None` if it is not the pass under test that failed.
    fn failure(self, abort: Abort) -> Option<Failure> {
        match self {
            Way::NewManager => {
                Some(Failure::new(Rule::NewManager { death: abort.death, frames: abort.frames }, abort.log))
            }
            Way::WithDebugInfo if running_pass(&abort.log).is_some_and(|pass| pass.contains("Debug")) => None,
            Way::WithDebugInfo => {
                let rule = Named::new("debug-info-ends-llc", "the pass fails only with debug information");
                Some(Failure::new(Rule::Invariant(rule), abort.log))
            }
        }
    }
}

pub(crate) struct Twice {
    pub llc: Arc<Llc>,
    pub plain: Invocation,
    pub way: Way,
}

impl Twice {
    /// Replaces each outcome that debug information has changed by that with only what a compiler would describe.
    fn with_real_variables(
        &self,
        inputs: &[&Function],
        plain: &[(usize, Box<Function>)],
        mut outcomes: Vec<Outcome>,
    ) -> Result<Vec<Outcome>, LlcError> {
        let is_same = |at: usize| matches!(&outcomes[at], Outcome::Output(actual) if self.way.broken_rule(&plain[at].1, actual).is_none());
        let changed: Vec<_> =
            (0..outcomes.len()).filter(|&at| self.way == Way::WithDebugInfo && !is_same(at)).collect();
        let described = with_debug_info(&self.llc, &self.plain, changed.iter().map(|&at| inputs[at]))?;
        let (places, described): (Vec<usize>, Vec<_>) =
            changed.into_iter().zip(&described).filter_map(|(at, function)| Some((at, function.as_ref()?))).unzip();
        let invocation = &self.plain.with(LlcPasses::RunPass(format!("{},mir-strip-debug", self.plain.passes.name())));
        let again = self.llc.run_all(Request { invocation, verify: false }, &described)?;
        places.into_iter().zip(again).for_each(|(at, outcome)| outcomes[at] = outcome);
        Ok(outcomes)
    }
}

impl Pass for Twice {
    /// A case that fails in the plain run is a failure of the pass itself, and is inconclusive here.
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        let inputs: Vec<_> = cases.iter().map(|case| &case.function).collect();
        let no_output = || Verdict::without_output(Status::Unknown(Reason::OneOfTwoRuns));
        let mut plain = Vec::new();
        for (index, outcome) in
            self.llc.run_all(Request { invocation: &self.plain, verify: true }, &inputs)?.into_iter().enumerate()
        {
            if let Outcome::Output(function) = outcome {
                plain.push((index, function));
            } else if visit(index, no_output()).is_break() {
                return Ok(());
            }
        }
        let inputs: Vec<_> = plain.iter().map(|output| inputs[output.0]).collect();
        let Some(first) = inputs.first() else { return Ok(()) };
        let invocation = &self.way.invocation(&self.plain, first.file_target());
        let [own, other] = [&self.plain, invocation].map(|invocation| invocation.passes.flags().join(" "));
        let outcomes = self.llc.run_all(Request { invocation, verify: false }, &inputs)?;
        let outcomes = self.with_real_variables(&inputs, &plain, outcomes)?;
        for ((index, expected), outcome) in plain.iter().zip(outcomes) {
            let verdict = match outcome {
                // llc prints metadata that no IR instruction uses as its address, which differs from run to run.
                Outcome::Output(_) if expected.ir().is_some() && expected.to_string().contains(" <0x") => no_output(),
                Outcome::Output(actual) => Verdict::without_output(match self.way.broken_rule(expected, &actual) {
                    Some(rule) => {
                        let (old, new) = (expected.to_string(), actual.to_string());
                        let diff = similar::TextDiff::from_lines(&old, &new);
                        Failure::new(rule, diff.unified_diff().header(&own, &other).to_string()).into()
                    }
                    None => Status::Compared,
                }),
                Outcome::Aborted(abort) => self.way.failure(abort).map_or_else(no_output, Verdict::without_output),
                Outcome::Rejected(_) | Outcome::Unreadable(_) => no_output(),
            };
            let caveat = verdict.is_compared().then_some(Caveat::NotInterpreted);
            if visit(*index, Verdict { caveat, ..verdict }).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn prefers_batches(&self) -> bool {
        true
    }
}

impl Subject for Twice {
    fn stage(&self) -> Stage {
        Stage::first(self.plain.passes.name())
    }

    fn action(&self) -> Action {
        match self.way {
            Way::NewManager => Action::Managers(self.plain.clone()),
            Way::WithDebugInfo => Action::WithDebugInfo(self.plain.clone()),
        }
    }

    fn llc(&self) -> Option<&Arc<Llc>> {
        Some(&self.llc)
    }

    fn in_llc(&self, llc: &Arc<Llc>) -> AnySubject {
        Arc::new(Twice { llc: llc.clone(), plain: self.plain.clone(), way: self.way })
    }

    fn accepts(&self, target: Target) -> Result<(), LlcError> {
        self.llc.accepts(target, &self.way.invocation(&self.plain, target))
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
            let plain = LlcPasses::RunPass(pass.into()).into();
            let verdicts = Twice { llc: llc.clone(), plain, way: Way::NewManager }.check(&cases).unwrap();
            assert!(verdicts.iter().all(Verdict::is_compared), "{pass}");
        }
    }

    #[test]
    #[ignore = "needs llc-22"]
    fn debug_information_is_reported_where_it_changes_the_code() {
        let llc = Arc::new(Llc::open("llc-22".as_ref(), LlcLimits::default(), &Cancel::default()).unwrap());
        // The first counts a DBG_VALUE as a use of a register.
        for (pass, changes) in [("riscv-vector-peephole", true), ("riscv-fold-mem-offset", false)] {
            let recipe = Recipe { target: testing::riscv(22), pass, form: Form::Ssa, shape: Shape::Pipeline };
            let cases: Vec<_> = (0..40).map(|index| Case::new(recipe.nth(1, index), Settings::default())).collect();
            let plain = LlcPasses::RunPass(pass.into()).into();
            let verdicts = Twice { llc: llc.clone(), plain, way: Way::WithDebugInfo }.check(&cases).unwrap();
            assert_eq!(!verdicts.iter().all(|verdict| verdict.failure().is_none()), changes, "{pass}");
            assert!(verdicts.iter().any(Verdict::is_compared), "{pass}");
        }
    }
}
