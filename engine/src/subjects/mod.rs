//! The things under test: our own passes and tools, and the passes of any llc.

mod bisect;
mod built_in;
mod debug_info;
mod in_llc;
mod program;
mod screening;
mod shrink;
mod tools;
mod twice;

use std::sync::Arc;

pub(crate) use bisect::{Blamed, blame, blame_again};
pub(crate) use built_in::{REMAT, built_in, placeholder};
pub(crate) use debug_info::with_debug_info;
pub(crate) use in_llc::InLlc;
pub(crate) use program::Program;
use serde::{Deserialize, Serialize};
pub(crate) use tools::Tool;
pub(crate) use twice::{Twice, Way};

use crate::llvm::{Cut, Invocation, Llc, LlcError, LlcPasses, Stage};
use crate::oracle::{Case, Pass, Verdict, translate};
use crate::target::Target;

/// What a subject does, apart from the llc that does it. Findings store this.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    BuiltIn(String),
    Llc(Invocation),
    /// A pass in both of llc's pass managers, which must print the same.
    Managers(Invocation),
    /// A pass with and without debug information, which must make the same code.
    WithDebugInfo(Invocation),
    /// llc on an IR module, whose MIR is trusted at `reference`.
    Program {
        invocation: Invocation,
        reference: Option<Cut>,
    },
}

impl Action {
    /// How the pass is run a second time, if it is.
    pub fn second_way(&self) -> Option<Way> {
        match self {
            Action::Managers(_) => Some(Way::NewManager),
            Action::WithDebugInfo(_) => Some(Way::WithDebugInfo),
            _ => None,
        }
    }

    /// What llc is told, or would be for a built-in pass. Only the new pass manager has brackets.
    pub fn invocation(&self) -> Invocation {
        match self {
            Action::BuiltIn(passes) if passes.contains(['(', '<']) => LlcPasses::Passes(passes.clone()).into(),
            Action::BuiltIn(passes) => LlcPasses::RunPass(passes.clone()).into(),
            Action::Llc(invocation)
            | Action::Managers(invocation)
            | Action::WithDebugInfo(invocation)
            | Action::Program { invocation, .. } => invocation.clone(),
        }
    }
}

/// A case as a second subject ran it, or why it did not.
pub(crate) type Opinion = Result<(Case, Verdict), String>;

pub(crate) type AnySubject = Arc<dyn Subject>;

/// A pass that can be named, stored, and put to another llc.
pub(crate) trait Subject: Pass {
    /// The pass that is to blame for a failure, or the passes among which it is.
    fn stage(&self) -> Stage;

    fn action(&self) -> Action;

    fn llc(&self) -> Option<&Arc<Llc>> {
        None
    }

    /// The same passes in `llc`.
    fn in_llc(&self, llc: &Arc<Llc>) -> AnySubject {
        Arc::new(InLlc::new(llc, self.action().invocation()).named(self.stage()))
    }

    /// Fails if the subject's llc lacks the target, a pass or an option.
    fn accepts(&self, target: Target) -> Result<(), LlcError> {
        self.llc().map_or(Ok(()), |llc| llc.accepts(target, &self.action().invocation()))
    }

    /// A case of another subject's as this one must be given it, or why it cannot be.
    fn adopt(&self, case: &Case) -> Result<Result<Case, String>, LlcError> {
        let Some(llc) = self.llc() else { return Ok(Ok(case.clone())) };
        let target = counterpart(case.function.file_target(), llc);
        let all = target.and_then(|target| case.functions().map(|function| translate(function, target)).collect());
        Ok(all.map(|mut companions: Vec<_>| {
            let first = case.with_function(companions.remove(0));
            Case { companions, ..first }
        }))
    }

    /// The IR that the subject starts from, if its cases do not hold all of its input.
    fn program(&self) -> Option<&Program> {
        None
    }

    /// For several passes, the way to stop after each.
    fn route(&self) -> Option<&dyn bisect::Route> {
        None
    }
}

/// `target` in the tables of `llc`, with the nearest processor that it has.
pub(crate) fn counterpart(target: Target, llc: &Llc) -> Result<Target, String> {
    target.counterpart(llc.release()).map_err(|error| error.to_string())
}

impl dyn Subject {
    pub fn name(&self) -> String {
        self.stage().pass
    }

    /// The flags with which llc, or `mirsmith check`, does the same.
    pub fn flags(&self, target: Target) -> Vec<String> {
        let invocation = self.action().invocation();
        let as_stored = || [target.llc_flags(), invocation.options.clone(), invocation.passes.flags()].concat();
        self.llc().and_then(|llc| llc.flags(target, &invocation).ok()).unwrap_or_else(as_stored)
    }

    /// Checks the cases of another subject.
    pub fn second_opinion(&self, cases: &[&Case]) -> Result<Vec<Opinion>, LlcError> {
        let (mut answers, mut adopted) = (Vec::new(), Vec::new());
        for case in cases {
            let answer = self.adopt(case).and_then(|case| match case {
                Ok(case) => self.accepts(case.function.file_target()).map(|()| adopted.push(case)).map(Ok),
                Err(why) => Ok(Err(why)),
            });
            answers.push(answer.or_else(excused)?);
        }
        let mut verdicts = match self.check(&adopted) {
            Ok(verdicts) => adopted.into_iter().zip(verdicts),
            Err(error) => return excused(error).map(|why| vec![why; cases.len()]),
        };
        Ok(answers
            .into_iter()
            .map(|answer| answer.map(|()| verdicts.next().expect("each case has a verdict")))
            .collect())
    }
}

/// An llc that does not take a case has no opinion on it. One that is broken is an error.
fn excused<T>(error: LlcError) -> Result<Result<T, String>, LlcError> {
    if error.is_about_input() { Ok(Err(error.to_string())) } else { Err(error) }
}
