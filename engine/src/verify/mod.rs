//! The machine verifier.
//!
//! [`Rules::Llvm`] accepts whatever llc of the function's release reads and verifies. Where the
//! answer depends on something that we do not compute, such as the need for a frame pointer, it accepts.
//! [`Rules::Strict`] adds rules that LLVM's verifier misses but that every correct pass keeps.
//!
//! Each file holds one group of rules. `docs/verifier.md` lists them.

mod amdgpu;
mod branches;
mod call_frames;
mod checker;
mod classes;
mod connectivity;
mod facts;
mod generic;
mod liveness;
mod operands;
mod phis;
mod properties;
mod pseudos;
mod references;
mod riscv;
mod rule;
mod ties;

use cranelift_entity::SecondaryMap;

pub(crate) use classes::fits_class;
pub(crate) use connectivity::disconnected_registers;
pub(crate) use rule::Rule;

use crate::mir::{Block, Function, Inst, Property};
use crate::target::Arch;
use checker::{Checker, Instruction};

/// Which rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Those of LLVM's verifier.
    Llvm,
    /// Also those that LLVM's verifier misses.
    Strict,
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    pub broken: Rule,
    /// What breaks it here, such as a register's name. May be empty.
    pub detail: String,
    pub block: Option<Block>,
    pub inst: Option<Inst>,
}

impl Violation {
    /// The rule, the detail and the place, for a person.
    pub fn describe(&self, function: &Function) -> String {
        let block = self.block.map(|block| format!("bb.{}: ", function[block].number)).unwrap_or_default();
        let detail = if self.detail.is_empty() { String::new() } else { format!(" ({})", self.detail) };
        let inst = self.inst.map(|inst| format!(": {}", function.inst_text(inst))).unwrap_or_default();
        format!("{block}{}{detail}{inst}", self.broken)
    }
}

/// Why the verifier does not look at a function. Both say that it is known to be broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Skipped {
    #[error("the function is marked `failedISel`")]
    FailedIsel,
    #[error("the function is marked `failsVerification`")]
    FailsVerification,
}

/// Whether [`verify`] accepts `function` without looking at it, as LLVM's verifier does.
pub(crate) fn skips(function: &Function) -> Option<Skipped> {
    let marks =
        [(Property::FailedIsel, Skipped::FailedIsel), (Property::FailsVerification, Skipped::FailsVerification)];
    marks.into_iter().find(|mark| function.header.is(mark.0)).map(|mark| mark.1)
}

/// Every violation in `function`, in layout order. It does not panic on any function that the reader accepts.
pub(crate) fn verify(function: &Function, rules: Rules) -> Vec<Violation> {
    if skips(function).is_some() {
        return Vec::new();
    }
    let checker = &mut Checker::new(function, rules);
    properties::check(checker);
    references::check(checker);
    for inst in function.all_insts() {
        instruction(checker, &Instruction::new(function, inst));
    }
    phis::check(checker);
    branches::check(checker);
    call_frames::check(checker);
    liveness::check(checker);
    in_layout_order(function, std::mem::take(&mut checker.found))
}

fn instruction(checker: &mut Checker, inst: &Instruction) {
    // The other rules may index the operands that the opcode declares.
    if !operands::check(checker, inst) {
        return;
    }
    classes::check(checker, inst);
    ties::check(checker, inst);
    if checker.facts.is_target_independent(inst.data.opcode) {
        pseudos::check(checker, inst);
        generic::check(checker, inst);
    }
    match checker.target.arch() {
        Arch::Amdgpu => amdgpu::check(checker, inst),
        Arch::Riscv => riscv::check(checker, inst),
    }
}

fn in_layout_order(function: &Function, mut found: Vec<Violation>) -> Vec<Violation> {
    if found.len() > 1 {
        let mut positions = SecondaryMap::with_capacity(function.inst_capacity());
        function.all_insts().enumerate().for_each(|(position, inst)| positions[inst] = position);
        found.sort_by_key(|violation| {
            let block = violation.block.and_then(|block| function.block_position(block));
            (block, violation.inst.map(|inst| positions[inst]))
        });
        found.dedup();
    }
    found
}

#[cfg(test)]
mod tests;
