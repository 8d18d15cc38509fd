//! PHIs: their place, their operands, and their inputs against the block's predecessors.

use cranelift_entity::SecondaryMap;

use super::checker::Checker;
use crate::mir::{Block, Inst, Operand, Property, Reg, RegFlags, RegOperand};
use crate::verify::Rule;

/// What is known of a block as the source of an edge into the block being checked.
#[derive(Clone, Copy, Default)]
struct Edge {
    into: Option<Block>,
    /// The latest PHI with an input from it, and that input.
    input: Option<(Inst, RegOperand)>,
}

pub(super) fn check(checker: &mut Checker) {
    if !checker.census.allows_phis {
        return;
    }
    let function = checker.function;
    let mut edges = SecondaryMap::<Block, Edge>::with_capacity(function.block_capacity());
    for &block in function.blocks() {
        for &predecessor in checker.cfg.predecessors(block) {
            edges[predecessor].into = Some(block);
        }
        let mut in_head = true;
        for inst in function.insts(block) {
            if !function.is_phi(inst) {
                in_head = false;
            } else if !in_head {
                checker.report(inst, Rule::LatePhi);
            } else if is_well_shaped(&function[inst].operands) {
                inputs(checker, inst, block, &mut edges);
            } else {
                checker.report(inst, Rule::PhiOperands);
            }
        }
    }
}

fn is_well_shaped(operands: &[Operand]) -> bool {
    let unusual = RegFlags::IMPLICIT | RegFlags::INTERNAL | RegFlags::EARLY_CLOBBER;
    let plain = |operand: &Operand| operand.reg().is_some_and(|reg| !reg.has(unusual) && reg.tied_def.is_none());
    let Some((result, pairs)) = operands.split_first() else { return false };
    plain(result)
        && result.vreg().is_some()
        && pairs.chunks(2).all(|pair| matches!(pair, [value, Operand::Block(_)] if plain(value)))
}

fn inputs(checker: &mut Checker, phi: Inst, block: Block, edges: &mut SecondaryMap<Block, Edge>) {
    let function = checker.function;
    let tracked = function.header.is(Property::TracksRegLiveness);
    for (&value, from) in function[phi].phi_inputs() {
        if edges[from].into != Some(block) {
            checker.report_block(phi, Rule::PhiInputFromNonPredecessor, from);
            continue;
        }
        let earlier = edges[from].input.replace((phi, value)).filter(|input| input.0 == phi);
        if checker.strict && earlier.is_some_and(|(_, other)| (other.reg, other.sub) != (value.reg, value.sub)) {
            checker.report_block(phi, Rule::PhiInputsDiffer, from);
        }
        if value.has(RegFlags::UNDEF) || !checker.cfg.is_reachable(from) {
            continue;
        }
        if !tracked {
            checker.report(phi, Rule::PhiWithoutLiveness);
        } else if value.reg == Reg::None {
            checker.report_block(phi, Rule::PhiInputNoReg, from);
        }
    }
    if checker.cfg.is_reachable(block) {
        let lacks_input = |from: &Block| edges[*from].input.is_none_or(|input| input.0 != phi);
        if let Some(from) = checker.cfg.predecessors(block).iter().copied().find(lacks_input) {
            checker.report_block(phi, Rule::PhiInputMissing, from);
        }
    }
}
