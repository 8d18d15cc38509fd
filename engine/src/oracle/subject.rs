//! The things under test.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::judge::{self, Authority};
use super::panics::guarded;
use super::{Case, Failure, Kind, Status, Tool, Verdict, remat, rewrite};
use crate::llvm::{Llc, LlcError, LlcPasses, Outcome, Request};
use crate::mir::Function;
use crate::passes::{PassError, Pipeline, PipelineError};
use crate::target::Target;
use crate::verify::{self, Rules};

/// The name under which the rematerializer is a pass.
const REMAT: &str = "remat";

/// What a subject does, apart from the llc that does it. Findings store this.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    BuiltIn(String),
    Llc(LlcPasses),
    /// A pass in both of llc's pass managers, which must print the same.
    Managers(String),
}

#[derive(Clone)]
pub(crate) enum Subject {
    BuiltIn(String, Pipeline),
    Remat,
    Tool(Tool),
    /// A pass of a library user's.
    Custom(Arc<dyn Fn(&mut Function) + Send + Sync>),
    Llc(Arc<Llc>, LlcPasses),
    Managers(Arc<Llc>, String),
}

impl Subject {
    /// From the value of `-run-pass` or `-passes`.
    pub fn built_in(passes: &str) -> Result<Subject, PipelineError> {
        if let Some(&tool) = Tool::ALL.iter().find(|tool| tool.name() == passes) {
            return Ok(Subject::Tool(tool));
        }
        Ok(if passes == REMAT { Subject::Remat } else { Subject::BuiltIn(passes.to_owned(), Pipeline::parse(passes)?) })
    }

    pub fn name(&self) -> &str {
        match self {
            Subject::BuiltIn(name, _) | Subject::Managers(_, name) => name,
            Subject::Remat => REMAT,
            Subject::Tool(tool) => tool.name(),
            Subject::Custom(_) => "custom",
            Subject::Llc(_, passes) => passes.name(),
        }
    }

    pub fn action(&self) -> Action {
        match self {
            Subject::Llc(_, passes) => Action::Llc(passes.clone()),
            Subject::Managers(_, pass) => Action::Managers(pass.clone()),
            _ => Action::BuiltIn(self.name().to_owned()),
        }
    }

    pub fn llc(&self) -> Option<&Arc<Llc>> {
        match self {
            Subject::Llc(llc, _) | Subject::Managers(llc, _) => Some(llc),
            _ => None,
        }
    }

    /// The same passes in `llc`.
    pub fn in_llc(&self, llc: &Arc<Llc>) -> Subject {
        match self.action() {
            Action::BuiltIn(_) => Subject::Llc(llc.clone(), self.llc_passes()),
            Action::Llc(passes) => Subject::Llc(llc.clone(), passes),
            Action::Managers(pass) => Subject::Managers(llc.clone(), pass),
        }
    }

    /// The passes as llc is told them. Only the new pass manager has brackets.
    fn llc_passes(&self) -> LlcPasses {
        match self {
            Subject::Llc(_, passes) => passes.clone(),
            _ if self.name().contains(['(', '<']) => LlcPasses::Passes(self.name().to_owned()),
            _ => LlcPasses::RunPass(self.name().to_owned()),
        }
    }

    /// The flags that select the passes.
    pub fn pass_flags(&self) -> Vec<String> {
        self.llc_passes().flags()
    }

    /// Fails if the subject's llc lacks the target or a pass.
    pub fn accepts(&self, target: Target) -> Result<(), LlcError> {
        match self {
            Subject::Llc(llc, passes) => llc.accepts(target, passes),
            Subject::Managers(llc, pass) => llc.accepts(target, &LlcPasses::like_legacy(pass, target.arch())),
            _ => Ok(()),
        }
    }

    /// Calls `visit` once with the index and the verdict of each case, until it breaks. Failures
    /// that end llc come as they are found, so other verdicts may come out of order.
    pub fn check_each(
        &self,
        cases: &[Case],
        visit: &mut dyn FnMut(usize, Verdict) -> ControlFlow<()>,
    ) -> Result<(), LlcError> {
        let mut in_process = |check: &dyn Fn(&Case) -> Verdict| {
            let _ = cases.iter().enumerate().try_for_each(|(index, case)| visit(index, check(case)));
            Ok(())
        };
        match self {
            Subject::BuiltIn(_, pipeline) => in_process(&|case| check_pipeline(pipeline, case)),
            Subject::Remat => in_process(&check_remat),
            Subject::Tool(tool) => {
                in_process(&|case| guarded(|| tool.check(case)).unwrap_or_else(Verdict::without_output))
            }
            Subject::Custom(pass) => in_process(&|case| {
                check_in_process(case, || {
                    let mut after = Box::new(case.function.clone());
                    pass(&mut after);
                    judge::judge(case, after, Authority::Ours)
                })
            }),
            Subject::Managers(llc, pass) => super::differential::compare_managers(llc, pass, cases, visit),
            Subject::Llc(llc, passes) => {
                let inputs: Vec<_> = cases.iter().map(|case| &case.function).collect();
                llc.run(Request { passes, verify: true }, &inputs, &mut |index, outcome| {
                    visit(index, check_outcome(&cases[index], outcome))
                })
            }
        }
    }

    /// The verdicts, in order.
    pub fn check(&self, cases: &[Case]) -> Result<Vec<Verdict>, LlcError> {
        let mut verdicts = Vec::with_capacity(cases.len());
        self.check_each(cases, &mut |index, verdict| {
            verdicts.push((index, verdict));
            ControlFlow::Continue(())
        })?;
        verdicts.sort_by_key(|verdict| verdict.0);
        Ok(verdicts.into_iter().map(|verdict| verdict.1).collect())
    }

    pub fn check_one(&self, case: &Case) -> Result<Verdict, LlcError> {
        Ok(self.check(std::slice::from_ref(case))?.remove(0))
    }

    /// What llc prints for `case` when its verifier does not stop it.
    pub fn printed(&self, case: &Case) -> Result<Option<Box<Function>>, LlcError> {
        let Subject::Llc(llc, passes) = self else { return Ok(None) };
        let outcome = llc.run_one(Request { passes, verify: false }, &case.function)?;
        Ok(if let Outcome::Output(after) = outcome { Some(after) } else { None })
    }

    /// For a failure that llc's verifier reported, fetches the output that it kept llc from printing.
    pub fn complete(&self, case: &Case, verdict: &mut Verdict) -> Result<(), LlcError> {
        if verdict.rewritten.is_none() && verdict.failure().is_some_and(|failure| failure.kind == Kind::Verifier) {
            verdict.rewritten = self.printed(case)?;
            verdict.rewritten.iter_mut().for_each(|after| rewrite::restore_names(&case.function, after));
        }
        Ok(())
    }
}

fn check_outcome(case: &Case, outcome: Outcome) -> Verdict {
    let mut verdict = match outcome {
        Outcome::Output(after) => judge::judge(case, after, Authority::Llc),
        Outcome::Rejected(why) => Verdict::without_output(Status::Rejected(why)),
        Outcome::Unreadable(why) => Verdict::without_output(Status::Inconclusive(why)),
        // llc applies this rule once live intervals exist, so it may be the input that breaks it.
        Outcome::Aborted(abort)
            if abort.cause.contains("connected components")
                && !verify::disconnected_registers(&case.function).is_empty() =>
        {
            Verdict::without_output(Status::Rejected(abort.cause))
        }
        Outcome::Aborted(abort) => Verdict::without_output(Failure::from(abort)),
    };
    if let (Status::Failed(_), Some(after)) = (&verdict.status, &mut verdict.rewritten) {
        rewrite::restore_names(&case.function, after);
    }
    verdict
}

/// Runs a subject that lives in this process, on an input that verifies.
fn check_in_process(case: &Case, check: impl FnOnce() -> Verdict) -> Verdict {
    match verify::verify(&case.function, Rules::Llvm).first() {
        Some(violation) => Verdict::without_output(Status::Rejected(violation.rule.to_owned())),
        None => guarded(check).unwrap_or_else(Verdict::without_output),
    }
}

fn check_pipeline(pipeline: &Pipeline, case: &Case) -> Verdict {
    check_in_process(case, || {
        let mut after = Box::new(case.function.clone());
        match pipeline.run_checked(&mut after) {
            Ok(false) => judge::unchanged(case),
            Ok(true) => match pipeline
                .preserves_live_intervals()
                .then(|| judge::disconnected_register(&case.function, &after))
                .flatten()
            {
                Some(failure) => Verdict { status: failure.into(), rewritten: Some(after) },
                None => judge::judge(case, after, Authority::Ours),
            },
            Err(PassError::Invariant { invariant, detail, .. }) => {
                Verdict { status: Failure::new(Kind::Invariant, invariant, detail).into(), rewritten: Some(after) }
            }
            Err(refused) => Verdict::without_output(Status::Rejected(refused.to_string())),
        }
    })
}

fn check_remat(case: &Case) -> Verdict {
    let Some(script) = &case.script else {
        return Verdict::without_output(Status::Rejected("no `# REMAT:` lines say which operations to apply".into()));
    };
    check_in_process(case, || match remat::check(&case.function, script, &case.settings) {
        Ok(after) => judge::judge(case, Box::new(after), Authority::Ours),
        Err(broken) => {
            let kind = if broken.witness.is_some() { Kind::Miscompile } else { Kind::Invariant };
            let failure =
                Failure { kind, rule: broken.invariant.into(), detail: broken.detail, witness: broken.witness };
            Verdict { status: failure.into(), rewritten: Some(broken.function) }
        }
    })
}
