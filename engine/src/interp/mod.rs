//! Runs a function from a start state, and decides whether one function refines another.
//!
//! Every value has concrete bits and a shadow that marks the undefined ones, which hold garbage
//! from the seed. A difference is a bit that is defined in the first function's run and has another
//! concrete value in the second's, so a shadow that errs toward "undefined" can miss a bug but
//! cannot invent one. `docs/oracle.md` has the rules.
//!
//! There is one [`Machine`](machine::Machine). A [`Backend`] adds its registers and its own instructions.

mod access;
mod aliasing;
mod amdgpu;
mod atomics;
mod backend;
mod behaviour;
mod calls;
mod copies;
mod difference;
mod env;
mod escapes;
mod fast_math;
mod floats;
mod frame;
mod generic;
mod inputs;
mod machine;
mod memory;
mod promises;
mod refinement;
mod riscv;
mod setup;
mod stand_in;
mod start;
mod steps;
mod stop;
mod survey;
mod symbols;
#[cfg(test)]
mod tests;
mod transcript;
mod uninterpreted;
mod witness;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use steps::{Step, steps};
pub(crate) use stop::Stop;
pub(crate) use transcript::Transcript;
pub(crate) use witness::{Difference, Equivalence, Fault, Symptom, Witness};

use crate::mir::Function;
use crate::target::Arch;
use backend::{Backend, Op};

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

/// `function` with the code that was outlined from it.
fn whole(function: &Function) -> &Function {
    function.origin.with_outlined_code.as_deref().unwrap_or(function)
}

fn compare(before: &Function, after: Option<&Function>, settings: &Settings) -> Equivalence {
    let (before, after) = (whole(before), after.map(whole));
    match before.target().arch() {
        Arch::Riscv => refinement::compare::<riscv::Hart>(before, after, settings),
        Arch::Amdgpu => refinement::compare::<amdgpu::Wave>(before, after, settings),
    }
}

/// The sorted names of the opcodes in `function` that have no exact model.
pub(crate) fn unmodelled(function: &Function) -> Vec<String> {
    fn list<'f, B: Backend<'f>>(function: &'f Function) -> BTreeSet<&'static str> {
        let machine = setup::Setup::new::<B>(function, None, &Settings::default()).reference::<B>(frame::Layout::USUAL);
        let lacks_model = |op: &Op| match op {
            Op::Uninterpreted(stand_in) => !stand_in.is_assembly,
            op => matches!(op, Op::Unmodelled),
        };
        let ops = machine.iter().flat_map(|machine| machine.ops.iter());
        ops.filter(|(_, op)| lacks_model(op)).map(|(inst, _)| function.opcode_name(inst)).collect()
    }
    let function = whole(function);
    let names = match function.target().arch() {
        Arch::Riscv => list::<riscv::Hart>(function),
        Arch::Amdgpu => list::<amdgpu::Wave>(function),
    };
    names.into_iter().map(String::from).collect()
}

/// Runs `function` from the first start state of `settings` on which it finishes with something to show, else from the last tried.
pub(crate) fn run(function: &Function, settings: &Settings, trace: bool) -> Transcript {
    match function.target().arch() {
        Arch::Riscv => transcript::record::<riscv::Hart>(function, settings, trace),
        Arch::Amdgpu => transcript::record::<amdgpu::Wave>(function, settings, trace),
    }
}
