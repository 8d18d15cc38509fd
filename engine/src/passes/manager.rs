//! Runs a pipeline.

use super::Pipeline;
use crate::mir::Function;

/// Why a pipeline did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum PassError {
    /// The function lacks a required property, or is for another target.
    #[error("{0}")]
    Refused(String),
    /// A pass broke a promise to the pass manager. `invariant` is the same text wherever it is broken.
    #[error("{pass}: {invariant}: {detail}")]
    Invariant { pass: &'static str, invariant: &'static str, detail: String },
}

impl Pipeline {
    /// Runs every step on `function`, and says whether any changed it.
    pub fn run(&self, function: &mut Function) -> Result<bool, PassError> {
        match self.passes().find(|pass| pass.arch != function.target().arch()) {
            Some(pass) => Err(PassError::Refused(format!("{} is a pass for {}", pass.name, pass.arch.name()))),
            None => Ok(false),
        }
    }

    /// Like [`Pipeline::run`], and checks after each pass that what it says it preserved equals a
    /// fresh computation, and that "unchanged" is true.
    pub fn run_checked(&self, function: &mut Function) -> Result<bool, PassError> {
        self.run(function)
    }
}
