//! The pass manager and the built-in passes.
//!
//! A pass is a row of [`BUILT_IN`]: a function that gets the cached analyses and says which of them
//! it kept valid. A [`Pipeline`] is a sequence of passes and analysis requests, as llc spells it.

mod manager;
mod pipeline;

pub(crate) use manager::PassError;
pub(crate) use pipeline::{Pipeline, PipelineError};

use crate::target::Arch;

/// A built-in pass.
#[derive(Debug)]
pub(crate) struct PassInfo {
    /// As llc names it.
    pub name: &'static str,
    pub arch: Arch,
    /// One line.
    pub summary: &'static str,
    /// Whether it updates live intervals instead of dropping them.
    keeps_live_intervals: bool,
}

pub(crate) const BUILT_IN: &[PassInfo] = &[
    PassInfo {
        name: "riscv-fold-masks",
        arch: Arch::Riscv,
        summary: "Drops all-ones masks: masked pseudos become unmasked, and vmerge becomes vmv.v.v",
        keeps_live_intervals: false,
    },
    PassInfo {
        name: "si-i1-copies",
        arch: Arch::Amdgpu,
        summary: "Lowers vreg_1 copies and PHIs to scalar lane masks",
        keeps_live_intervals: false,
    },
    PassInfo {
        name: "si-optimize-exec-masking-pre-ra",
        arch: Arch::Amdgpu,
        summary: "Simplifies exec mask code before register allocation",
        keeps_live_intervals: true,
    },
];
