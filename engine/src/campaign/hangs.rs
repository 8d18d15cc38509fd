//! Cuts a block short when llc keeps hanging, since each hang costs the whole time limit twice.

use std::ops::ControlFlow;

use crate::llvm::LlcError;
use crate::oracle::{Case, Kind, Status, Subject, Verdict};

const HANGS_PER_BLOCK: u32 = 2;

#[derive(Default)]
pub(super) struct Hangs(u32);

impl Hangs {
    pub const NOT_RUN: &str = "not run, because llc hung on others of its block";

    pub fn count(&mut self, is_hang: bool) -> ControlFlow<()> {
        self.0 += u32::from(is_hang);
        if self.0 < HANGS_PER_BLOCK { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// [`Subject::check`], which gives up on the remaining cases after a few hangs.
pub(super) fn check_block(subject: &Subject, cases: &[Case]) -> Result<Vec<Verdict>, LlcError> {
    let (mut verdicts, mut hangs) = (vec![None; cases.len()], Hangs::default());
    subject.check_each(cases, &mut |index, verdict| {
        hangs.count(verdicts[index].insert(verdict).failure().is_some_and(|failure| failure.kind == Kind::Hang))
    })?;
    let not_run = || Verdict::without_output(Status::Inconclusive(Hangs::NOT_RUN.into()));
    Ok(verdicts.into_iter().map(|verdict| verdict.unwrap_or_else(not_run)).collect())
}
