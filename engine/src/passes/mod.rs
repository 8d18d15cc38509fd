//! The pass manager and the built-in passes.
//!
//! A pass is a row of [`BUILT_IN`]: a function that gets the cached analyses and says which of them
//! it kept valid. A [`Pipeline`] is a sequence of passes and analysis requests, as llc spells it.

mod amdgpu;
mod analyses;
mod exec_masking;
mod fold_masks;
mod i1_copies;
mod manager;
mod physical;
mod pipeline;
mod settle;

pub(crate) use manager::{FalseReport, PassError};
pub(crate) use pipeline::{Pipeline, PipelineError, transformations};

use self::analyses::{Analyses, Kinds};
use crate::mir::Function;
use crate::target::Arch;

/// A built-in pass.
#[derive(Debug)]
pub(crate) struct PassInfo {
    /// As llc names it.
    pub name: &'static str,
    pub arch: Arch,
    /// One line.
    pub summary: &'static str,
    requires: &'static [Requirement],
    /// Whether it works on live intervals, and leaves them current.
    keeps_live_intervals: bool,
    run: fn(&mut Function, &mut Context) -> Outcome,
}

pub(crate) const BUILT_IN: &[PassInfo] = &[
    PassInfo {
        name: "riscv-fold-masks",
        arch: Arch::Riscv,
        summary: "Drops all-ones masks: masked pseudos become unmasked, and vmerge becomes vmv.v.v",
        requires: &[SSA],
        keeps_live_intervals: false,
        run: fold_masks::run,
    },
    PassInfo {
        name: "si-i1-copies",
        arch: Arch::Amdgpu,
        summary: "Lowers vreg_1 copies and PHIs to scalar lane masks",
        requires: &[
            SSA,
            Requirement { what: "an entry block that is in no loop", holds: i1_copies::has_room_for_phis },
        ],
        keeps_live_intervals: false,
        run: i1_copies::run,
    },
    PassInfo {
        name: "si-optimize-exec-masking-pre-ra",
        arch: Arch::Amdgpu,
        summary: "Simplifies exec mask code before register allocation",
        requires: &[],
        keeps_live_intervals: true,
        run: exec_masking::run,
    },
];

/// A property without which a pass refuses a function.
#[derive(Debug)]
struct Requirement {
    what: &'static str,
    holds: fn(&Function) -> bool,
}

const SSA: Requirement = Requirement { what: "SSA form", holds: Function::is_ssa };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Unchanged,
    Changed { preserved: Kinds },
}

bitflags::bitflags! {
    /// The checks that our passes make and LLVM's do not. `docs/passes.md` describes each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Guards: u16 {
        const PASSTHRU_DIFFERS = 1 << 0;
        const CONDITION_REDEFINED = 1 << 1;
        const CONDITION_NOT_LIVE_IN = 1 << 2;
        const EXEC_GROWS = 1 << 3;
        const COMPARE_STILL_READ = 1 << 4;
        const ELSE_MASK_DIFFERS = 1 << 5;
        const ELSE_RESULT_NEEDED = 1 << 6;
        const COPY_NOT_SOLE_DEFINITION = 1 << 7;
        const COPY_ACROSS_EXEC_WRITE = 1 << 8;
        const LIVE_IN_LOST = 1 << 9;
        const TOO_FAR = 1 << 10;
        const UNUSUAL_OPERANDS = 1 << 11;
    }
}

impl Guards {
    /// Goes on if `holds`, and else records that `guard` stopped a rewrite.
    fn require(&mut self, guard: Guards, holds: bool) -> Option<()> {
        if !holds {
            self.insert(guard);
        }
        holds.then_some(())
    }
}

/// What the passes of one pipeline share on one function.
#[derive(Default)]
struct Context {
    analyses: Analyses,
    /// The guards that stopped or altered a rewrite, which is what explains a difference from llc.
    guards: Guards,
}

#[cfg(test)]
mod tests;
