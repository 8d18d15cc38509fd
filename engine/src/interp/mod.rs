//! Runs a function from a start state, and decides whether one function refines another.
//!
//! Every value has concrete bits and a shadow that marks the undefined ones, which hold garbage
//! from the seed. A difference is a bit that is defined in the first function's run and has another
//! concrete value in the second's, so a shadow that errs toward "undefined" can miss a bug but
//! cannot invent one. `docs/oracle.md` has the rules.

mod amdgpu;
mod behaviour;
mod driver;
mod env;
mod memory;
mod refinement;
mod riscv;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(crate) use env::Stop;
pub(crate) use refinement::{Equivalence, Symptom, Witness};

use crate::mir::Function;
use crate::target::Arch;

/// Which start states to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub seed: u64,
    /// How many states must be compared. More are drawn where some are discarded.
    pub states: u32,
    /// RISC-V's vector length in bits.
    pub vlen: u32,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { seed: 0, states: 4, vlen: 128 }
    }
}

/// Whether `after` does everything defined that `before` does.
pub(crate) fn refines(before: &Function, after: &Function, settings: &Settings) -> Equivalence {
    compare(before, Some(after), settings)
}

/// The verdict on a function that a pass left alone: whether it runs and has something to observe.
pub(crate) fn is_comparable(function: &Function, settings: &Settings) -> Equivalence {
    compare(function, None, settings)
}

fn compare(before: &Function, after: Option<&Function>, settings: &Settings) -> Equivalence {
    match before.target().arch() {
        Arch::Riscv => refinement::compare::<riscv::Hart>(before, after, settings),
        Arch::Amdgpu => refinement::compare::<amdgpu::Wave>(before, after, settings),
    }
}

/// The sorted names of the opcodes in `function` that have no exact model.
pub(crate) fn unmodelled(function: &Function) -> Vec<String> {
    let target = function.target();
    let has_row = |opcode| match target.arch() {
        Arch::Riscv => crate::isa::riscv::Isa::of(target).decode(opcode).is_some(),
        Arch::Amdgpu => crate::isa::amdgpu::Isa::of(target).decode(opcode).is_some(),
    };
    let is_plain = |inst| function.generic(inst).is_some() || function.desc(inst).is(crate::target::InstFlags::META);
    let others = function.all_insts().filter(|&inst| !has_row(function[inst].opcode) && !is_plain(inst));
    let names: std::collections::BTreeSet<_> = others.map(|inst| function.opcode_name(inst)).collect();
    names.into_iter().map(String::from).collect()
}

/// One run, as text for a person.
pub(crate) struct Transcript {
    /// Each input register with its value.
    pub start: Vec<(String, String)>,
    /// Each instruction executed with its results, if asked for.
    pub trace: Vec<String>,
    /// What the function observably did, or why it did not finish.
    pub outcome: Result<Vec<String>, Stop>,
}

/// Runs `function` from the first start state of `settings` on which it finishes with something to show, else from the last tried.
pub(crate) fn run(function: &Function, settings: &Settings, trace: bool) -> Transcript {
    match function.target().arch() {
        Arch::Riscv => driver::transcript::<riscv::Hart>(function, settings, trace),
        Arch::Amdgpu => driver::transcript::<amdgpu::Wave>(function, settings, trace),
    }
}
