//! Tells functions that earlier passes can emit from those that only the verifier allows.
//!
//! Every sign of the edge shape belongs to SSA form: once registers are coalesced and assigned,
//! the pipeline itself writes such code.

use super::names::Names;
use crate::analysis::Cfg;
use crate::generate::Shape;
use crate::mir::{Function, Inst, RegOperand};

pub(in crate::generate) fn shape_of(function: &Function) -> Shape {
    let names = Names::of(function.target());
    let has_virtuals = || function.all_insts().any(|inst| function[inst].defs().any(|def| def.reg.virt().is_some()));
    let has_sign = || {
        let cfg = Cfg::new(function);
        function.blocks().iter().any(|&block| !cfg.is_reachable(block))
            || function.all_insts().any(|inst| is_edge(function, inst, names))
    };
    if has_virtuals() && function.is_ssa() && has_sign() { Shape::Edge } else { Shape::Pipeline }
}

fn is_edge(function: &Function, inst: Inst, names: &Names) -> bool {
    let target = function.target();
    let is_mask = |def: &RegOperand| def.reg.virt().is_some_and(|reg| function[reg].class() == Some(names.vmv0));
    // Instruction selection keeps a mask in `vr`, and puts a copy before each use.
    if !function.is_copy(inst) && function[inst].defs().any(is_mask) {
        return true;
    }
    // It also reaches parts and arguments through copies alone.
    let is_argument = |reg| target.class_contains(names.gpr, reg) && !target.is_reserved(reg);
    let is_direct = |operand: &RegOperand| operand.sub.is_some() || operand.reg.phys().is_some_and(is_argument);
    function.generic(inst).is_none() && function[inst].uses().filter(|operand| !operand.is_implicit()).any(is_direct)
}
