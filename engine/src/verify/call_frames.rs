//! `ADJCALLSTACKDOWN` and `ADJCALLSTACKUP` come in matching pairs on every path.

use cranelift_entity::SecondaryMap;

use super::checker::{Checker, bundle_flags, bundles};
use crate::mir::{Block, Inst};
use crate::target::InstFlags;
use crate::verify::Rule;

/// The size of the call frame that is open, if one is.
type Frame = Option<i64>;

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    let mut on_entry = SecondaryMap::<Block, Option<Frame>>::with_capacity(function.block_capacity());
    let mut any = None;
    for rank in 0..checker.cfg.reverse_post_order().len() {
        let block = checker.cfg.reverse_post_order()[rank];
        let mut frame = *on_entry[block].get_or_insert(None);
        let declared = function.block_attributes(block).map(|block| block.call_frame_size as i64);
        if declared.unwrap_or(0) != frame.unwrap_or(0) {
            checker.report(block, Rule::CallFrameSize);
        }
        for inst in bundles(function, block) {
            if [checker.facts.frame_setup, checker.facts.frame_destroy].contains(&Some(function[inst].opcode)) {
                frame = adjust(checker, inst, frame);
                any.get_or_insert(inst);
            }
        }
        let returns = |last| bundle_flags(function, last).contains(InstFlags::RETURN);
        if frame.is_some() && bundles(function, block).next_back().is_some_and(returns) {
            checker.report(block, Rule::ReturnInCallFrame);
        }
        for successor in function.successors(block) {
            if *on_entry[successor].get_or_insert(frame) != frame {
                checker.report(successor, Rule::CallFramesDiffer);
            }
        }
    }
    if let Some(inst) = any.filter(|_| checker.since(19) && !checker.census.is_ssa)
        && !function.frame().adjusts_stack
    {
        checker.report(inst, Rule::CallFrameWithoutAdjustsStack);
    }
}

fn adjust(checker: &mut Checker, inst: Inst, open: Frame) -> Frame {
    let data = &checker.function[inst];
    let size = data.imm(0).unwrap_or(0);
    if Some(data.opcode) == checker.facts.frame_setup {
        if open.is_some() {
            checker.report(inst, Rule::NestedCallFrame);
        }
        // The second operand counts what was pushed before.
        return Some(size.wrapping_add(data.imm(1).unwrap_or(0)));
    }
    match open {
        None => checker.report(inst, Rule::NoCallFrame),
        Some(open) if open != size => checker.report(inst, Rule::CallFrameCloseSize),
        Some(_) => {}
    }
    None
}
