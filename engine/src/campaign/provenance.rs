//! Whether a failure needs something that instruction selection does not emit.
//!
//! In SSA form, LLVM marks a virtual register as killed only at its one use, and defines an undefined
//! one by `IMPLICIT_DEF`. Other kill flags, and `undef` reads, may be
//! accidents of a function. So the pass is run again without them, and the failure must stay.

use crate::analysis::DefUse;
use crate::generate::{Shape, shape_of};
use crate::llvm::LlcError;
use crate::mir::{Function, InstData, Operand, RegFlags, RegOperand};
use crate::oracle::{Pass, Reduced};
use crate::target::Generic;

/// The shape of a failure, after running the pass if only that can tell.
pub(super) fn tested_shape(pass: &dyn Pass, failing: &Reduced) -> Result<Shape, LlcError> {
    let (function, shape) = (&failing.case.function, shape_of(&failing.case.function));
    let Some(plain) = as_selected(function).filter(|_| shape == Shape::Pipeline) else { return Ok(shape) };
    let verdict = pass.check_one(&failing.case.with_function(plain))?;
    let stays = verdict.failure().is_some_and(|again| again.rule.portable() == failing.cause.rule.portable());
    Ok(if stays { Shape::Pipeline } else { Shape::Edge })
}

/// The shape without running anything. What only a run could clear counts as `edge`.
pub(super) fn untested_shape(function: &Function) -> Shape {
    if as_selected(function).is_some() { Shape::Edge } else { shape_of(function) }
}

/// `function` without kill flags and `undef` reads of virtual registers, if it is in SSA form. `None` if it is so already.
fn as_selected(function: &Function) -> Option<Function> {
    let has_virtuals =
        function.all_insts().any(|inst| function[inst].regs().any(|operand| operand.reg.virt().is_some()));
    let entry = function.entry().filter(|_| function.is_ssa() && has_virtuals)?;
    let (sites, mut plain, mut undefined) = (DefUse::new(function), function.clone(), Vec::new());
    let mut is_changed = false;
    for inst in function.all_insts() {
        for operand in plain[inst].regs_mut().filter(|operand| operand.is_use()) {
            let reg = operand.reg.virt();
            let unusual = if reg.is_some() { RegFlags::KILL | RegFlags::UNDEF } else { RegFlags::KILL };
            undefined.extend(reg.filter(|&reg| operand.has(RegFlags::UNDEF) && sites.only_def(reg).is_none()));
            is_changed |= operand.has(unusual);
            operand.flags -= unusual;
        }
    }
    undefined.sort_unstable();
    undefined.dedup();
    let opcode = function.target().generic_opcode(Generic::ImplicitDef);
    for reg in undefined {
        plain.insert(entry, plain.first_non_phi(entry), InstData::new(opcode, [Operand::Reg(RegOperand::def(reg))]));
    }
    is_changed.then_some(plain)
}
