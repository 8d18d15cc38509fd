//! The user's own functions, and which passes may be given them.

use super::plan::Job;
use crate::mir::{Function, Operand};
use crate::oracle::Case;
use crate::passes::transformations;

/// How far along the pipeline a function is. A pass may crash on one from elsewhere, and that is no bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// GlobalISel's registers without a class.
    Unselected,
    Ssa,
    /// Virtual registers with several definitions.
    Virtual,
    /// Physical registers, and perhaps stack objects.
    Allocated,
    /// After frame lowering.
    Final,
}

impl Phase {
    fn admits(self, function: &Function) -> bool {
        let operands = || function.all_insts().flat_map(|inst| &function[inst].operands);
        let mut virtuals = operands().filter_map(Operand::vreg).peekable();
        if virtuals.peek().is_none() {
            let names_frame = operands().any(|operand| matches!(operand, Operand::Frame(_)));
            return self == if names_frame { Phase::Allocated } else { Phase::Final };
        }
        self == match virtuals.all(|reg| function[reg].class().is_some() && function[reg].ty.is_none()) {
            false => Phase::Unselected,
            true if function.is_ssa() => Phase::Ssa,
            true => Phase::Virtual,
        }
    }
}

pub(crate) struct Seed {
    pub case: Case,
    /// The passes of its file's RUN line.
    pub passes: Option<String>,
}

impl Seed {
    /// Whether it is a test of the job's pass, or looks like what that pass gets.
    pub fn suits(&self, job: &Job) -> bool {
        let function = &self.case.function;
        let [ours, theirs] = [function.target(), job.variants[0].target].map(|target| &target.spec().triple);
        let is_own_test = self.passes.as_deref().and_then(|passes| transformations(passes).next()) == Some(&job.aim);
        ours.split('-').next() == theirs.split('-').next()
            && (is_own_test || job.phase.is_some_and(|phase| phase.admits(function)))
    }
}
