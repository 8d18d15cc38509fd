//! Cuts a batch short when llc keeps hanging, since each hang costs the whole time limit twice.

use std::ops::ControlFlow;

use crate::llvm::LlcError;
use crate::oracle::{Case, Kind, Pass, Reason, Status, Verdict};

const HANGS_PER_BATCH: u32 = 2;

#[derive(Default)]
pub(super) struct Hangs(u32);

impl Hangs {
    pub fn count(&mut self, is_hang: bool) -> ControlFlow<()> {
        self.0 += u32::from(is_hang);
        if self.0 < HANGS_PER_BATCH { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// [`Pass::check`], which gives up on the remaining cases after a few hangs.
pub(super) fn check_batch(subject: &dyn Pass, cases: &[Case]) -> Result<Vec<Verdict>, LlcError> {
    let (mut verdicts, mut hangs) = (vec![None; cases.len()], Hangs::default());
    subject.check_each(cases, &mut |index, verdict| {
        hangs.count(verdicts[index].insert(verdict).kind() == Some(Kind::Hang))
    })?;
    let not_run = || Verdict::without_output(Status::Unknown(Reason::NotRun));
    Ok(verdicts.into_iter().map(|verdict| verdict.unwrap_or_else(not_run)).collect())
}
