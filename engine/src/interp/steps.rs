//! The instructions that two functions execute from a witness's start state, with their results.

use super::backend::Backend;
use super::frame::Layout;
use super::machine::Machine;
use super::setup::Setup;
use super::start::Start;
use super::{Witness, amdgpu, riscv};
use crate::mir::{Function, Inst, Reg};
use crate::target::Arch;

/// Showing every result is slow, so a longer run is not recorded.
const MAX_STEPS: usize = 4096;

pub(crate) struct Step {
    pub inst: Inst,
    /// Each register that it writes, with its value as text. `?` stands for undefined digits.
    pub results: Vec<(Reg, String)>,
}

/// The steps of `before` and of `after`, unless either run is too long or does not finish.
pub(crate) fn steps(before: &Function, after: &Function, witness: &Witness) -> Option<[Vec<Step>; 2]> {
    match before.target().arch() {
        Arch::Riscv => both::<riscv::Hart>(before, after, witness),
        Arch::Amdgpu => both::<amdgpu::Wave>(before, after, witness),
    }
}

fn both<'f, B: Backend<'f>>(before: &'f Function, after: &'f Function, witness: &Witness) -> Option<[Vec<Step>; 2]> {
    let setup = Setup::new::<B>(before, Some(after), &witness.settings);
    let mut reference = setup.reference::<B>(Layout::USUAL).ok()?;
    let mut candidate = setup.candidate(&mut reference).ok()??;
    reference.lead(Start::new(&witness.settings, witness.state)).ok()?;
    reference.settle();
    let expected = record(&mut reference)?;
    candidate.follow(&reference);
    Some([expected, record(&mut candidate)?])
}

fn record<'f, B: Backend<'f>>(machine: &mut Machine<'f, B>) -> Option<Vec<Step>> {
    let (function, mut steps) = (machine.function, Vec::new());
    let finished = machine.execute(|backend, inst| {
        if steps.len() <= MAX_STEPS {
            let results = function[inst].defs().map(|def| (def.reg, backend.show(def.reg))).collect();
            steps.push(Step { inst, results });
        }
    });
    (finished.is_ok() && steps.len() <= MAX_STEPS).then_some(steps)
}
