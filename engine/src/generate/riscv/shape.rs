//! Tells functions that earlier passes can emit from those that only the verifier allows.
//!
//! Every sign of the edge shape belongs to SSA form: once registers are coalesced and assigned,
//! the pipeline itself writes such code.

use super::names::Names;
use crate::analysis::{Cfg, DefUse};
use crate::generate::Shape;
use crate::mir::{Function, Inst, RegFlags, RegOperand};

pub(in crate::generate) fn shape_of(function: &Function) -> Shape {
    let has_virtuals = function.all_insts().any(|inst| function[inst].defs().any(|def| def.reg.virt().is_some()));
    if !has_virtuals || !function.is_ssa() {
        return Shape::Pipeline;
    }
    let (names, cfg, def_use) = (Names::of(function.target()), Cfg::new(function), DefUse::new(function));
    let has_sign = function.blocks().iter().any(|&block| !cfg.is_reachable(block))
        || function.all_insts().any(|inst| is_edge(function, inst, names, &def_use));
    if has_sign { Shape::Edge } else { Shape::Pipeline }
}

fn is_edge(function: &Function, inst: Inst, names: &Names, def_use: &DefUse) -> bool {
    let target = function.target();
    let is_mask = |def: &RegOperand| def.reg.virt().is_some_and(|reg| function[reg].class() == Some(names.vmv0));
    // Instruction selection keeps a mask in `vr`, and puts a copy before each use. This errs toward
    // the edge shape between `machine-cse`, which can fold that copy, and `riscv-vmv0-elimination`.
    if !function.is_copy(inst) && function[inst].defs().any(is_mask) {
        return true;
    }
    // It also reaches parts and arguments through copies alone.
    let is_argument = |reg| target.class_contains(names.gpr, reg) && !target.is_reserved(reg);
    let is_direct = |operand: &RegOperand| operand.sub.is_some() || operand.reg.phys().is_some_and(is_argument);
    // Passes write `undef` only where they have followed a value back to nothing.
    let has_value =
        |def| function.generic(def).is_none() || function[def].uses().any(|source| source.reg.phys().is_some());
    let denies_value = |operand: &RegOperand| {
        operand.has(RegFlags::UNDEF) && operand.reg.virt().and_then(|reg| def_use.only_def(reg)).is_some_and(has_value)
    };
    let mut operands = function[inst].uses().filter(|operand| !operand.is_implicit());
    function.generic(inst).is_none() && operands.any(|operand| is_direct(operand) || denies_value(operand))
}
