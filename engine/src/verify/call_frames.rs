//! `ADJCALLSTACKDOWN` and `ADJCALLSTACKUP` come in matching pairs on every path.

use cranelift_entity::SecondaryMap;

use super::checker::{Checker, block_attribute, bundle_flags, bundles, header_values};
use crate::mir::{Block, Inst};
use crate::target::InstFlags;

/// The size of the call frame that is open, if one is.
type Frame = Option<i64>;

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    let mut on_entry = SecondaryMap::<Block, Option<Frame>>::with_capacity(function.block_capacity());
    let mut any = None;
    for rank in 0..checker.cfg.reverse_post_order().len() {
        let block = checker.cfg.reverse_post_order()[rank];
        let mut frame = *on_entry[block].get_or_insert(None);
        let declared = block_attribute(function, block, "call-frame-size").and_then(|size| size.parse().ok());
        if declared.unwrap_or(0) != frame.unwrap_or(0) {
            checker.report(block, "`call-frame-size` is not the size of the open call frame");
        }
        for inst in bundles(function, block) {
            if [checker.facts.frame_setup, checker.facts.frame_destroy].contains(&Some(function[inst].opcode)) {
                frame = adjust(checker, inst, frame);
                any.get_or_insert(inst);
            }
        }
        let returns = |last| bundle_flags(function, last).contains(InstFlags::RETURN);
        if frame.is_some() && bundles(function, block).next_back().is_some_and(returns) {
            checker.report(block, "a block returns with a call frame open");
        }
        for successor in function.successors(block) {
            if *on_entry[successor].get_or_insert(frame) != frame {
                checker.report(successor, "the predecessors leave different call frames open");
            }
        }
    }
    if let Some(inst) = any.filter(|_| checker.since(19) && !checker.census.is_ssa)
        && !header_values(function, "frameInfo", "adjustsStack:").any(|value| value != "false")
    {
        checker.report(inst, "a call frame outside SSA form needs `adjustsStack`");
    }
}

fn adjust(checker: &mut Checker, inst: Inst, open: Frame) -> Frame {
    let data = &checker.function[inst];
    let size = data.imm(0).unwrap_or(0);
    if Some(data.opcode) == checker.facts.frame_setup {
        if open.is_some() {
            checker.report(inst, "a call frame opens inside another");
        }
        // The second operand counts what was pushed before.
        return Some(size.wrapping_add(data.imm(1).unwrap_or(0)));
    }
    match open {
        None => checker.report(inst, "no call frame is open"),
        Some(open) if open != size => checker.report(inst, "a call frame closes with another size than it opened"),
        Some(_) => {}
    }
    None
}
