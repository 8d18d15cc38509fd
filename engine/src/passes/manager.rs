//! Runs a pipeline, and holds each pass to what it reports.

use super::pipeline::Step;
use super::{Context, Outcome, PassInfo, Pipeline, settle};
use crate::mir::Function;

/// Why a pipeline did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum PassError {
    /// The function lacks a required property, or is for another target.
    #[error("{0}")]
    Refused(String),
    /// What a pass reported to the pass manager is not true.
    #[error("{pass}: {invariant}: {detail}")]
    Invariant { pass: &'static str, invariant: FalseReport, detail: String },
}

/// What a pass claimed wrongly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FalseReport {
    #[error("the pass changed the function but reports no change")]
    Unchanged,
    #[error("a preserved control-flow analysis is stale")]
    ControlFlowPreserved,
    #[error("the preserved live intervals are stale")]
    LiveIntervalsPreserved,
}

impl FalseReport {
    /// A name that stays the same when the sentence is reworded.
    pub fn key(self) -> &'static str {
        match self {
            FalseReport::Unchanged => "unreported-change",
            FalseReport::ControlFlowPreserved => "stale-control-flow",
            FalseReport::LiveIntervalsPreserved => "stale-live-intervals",
        }
    }
}

impl From<FalseReport> for String {
    fn from(report: FalseReport) -> String {
        report.to_string()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    Trusted,
    Checked,
}

impl Pipeline {
    /// Runs every step on `function`, and says whether any changed it.
    pub fn run(&self, function: &mut Function) -> Result<bool, PassError> {
        self.run_in(function, &mut Context::default(), Trust::Trusted)
    }

    /// Like [`Pipeline::run`], and checks after each pass that what it says it preserved equals a
    /// fresh computation, and that "unchanged" is true.
    pub fn run_checked(&self, function: &mut Function) -> Result<bool, PassError> {
        self.run_in(function, &mut Context::default(), Trust::Checked)
    }

    pub(super) fn run_in(
        &self,
        function: &mut Function,
        context: &mut Context,
        trust: Trust,
    ) -> Result<bool, PassError> {
        let mut changed = false;
        for &step in &self.steps {
            match step {
                Step::Pass(pass) => changed |= run_pass(pass, function, context, trust)?,
                Step::Invalidate(kinds) => context.analyses.keep(kinds.complement()),
                Step::Require(kinds) => {
                    context.analyses.compute(function, kinds);
                    if let Some(intervals) = &mut context.analyses.live_intervals {
                        changed |= settle::function(function, intervals);
                    }
                }
            }
        }
        Ok(changed)
    }
}

fn run_pass(pass: &PassInfo, function: &mut Function, context: &mut Context, trust: Trust) -> Result<bool, PassError> {
    let refuse = |what| Err(PassError::Refused(format!("{} needs {what}", pass.name)));
    if pass.arch != function.target().arch() {
        return refuse(format!("a function for {}", pass.arch.name()));
    }
    if let Some(unmet) = pass.requires.iter().find(|requirement| !(requirement.holds)(function)) {
        return refuse(format!("{}, which `{}` lacks", unmet.what, function.name()));
    }

    let before = (trust == Trust::Checked).then(|| function.clone());
    let outcome = (pass.run)(function, context);
    if let Outcome::Changed { preserved } = outcome {
        context.analyses.keep(preserved);
    }
    let broken = before.and_then(|before| broken_promise(&before, function, outcome, context));
    match broken {
        Some((invariant, detail)) => Err(PassError::Invariant { pass: pass.name, invariant, detail }),
        None => Ok(outcome != Outcome::Unchanged),
    }
}

fn broken_promise(
    before: &Function,
    after: &Function,
    outcome: Outcome,
    context: &mut Context,
) -> Option<(FalseReport, String)> {
    match outcome {
        Outcome::Unchanged if before.header != after.header || !before.same_code(after) => {
            let (old, new) = (before.to_string(), after.to_string());
            let line = new.lines().zip(old.lines()).find(|(new, old)| new != old).map_or("", |(new, _)| new.trim());
            return Some((FalseReport::Unchanged, format!("it now has `{line}`")));
        }
        Outcome::Unchanged => {}
        // A claim counts even if nobody had asked for that analysis yet.
        Outcome::Changed { preserved } => {
            context.analyses.compute(before, preserved);
            context.analyses.keep(preserved);
        }
    }
    context.analyses.first_stale(after)
}
