//! Removes blocks without changing which instructions run.

use super::{Chunk, DeltaPass, Step};
use crate::analysis::Cfg;
use crate::mir::{Block, BlockAttributes, Function};
use crate::reduce::edit::flow::{FlowEdit, has_plain_end, jump_target};
use crate::reduce::edit::{Cascade, carried, transfers_control};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "blocks",
    summary: "removes unreachable and empty blocks, joins chains of blocks, and drops jumps to the next block",
    steps: &[Step::exact(remove_unreachable), Step::exact(merge), Step::exact(bypass), Step::exact(remove_jumps)],
};

fn change<T>(f: &mut Function, sites: Vec<T>, mut change: impl FnMut(&mut FlowEdit, T)) {
    if !sites.is_empty() {
        let mut edit = FlowEdit::new(f, Cascade::No);
        sites.into_iter().for_each(|site| change(&mut edit, site));
        edit.finish();
    }
}

fn remove_unreachable(f: &mut Function, chunk: &mut Chunk) {
    let cfg = Cfg::new(f);
    let blocks = chunk.select(f.blocks().iter().copied().filter(|&block| !cfg.is_reachable(block)));
    change(f, blocks, |edit, block| edit.release(block));
}

/// The reachable blocks that are entered along one edge and in no other way, each after its predecessor.
fn with_one_way_in(f: &Function) -> Vec<(Block, Block)> {
    let (cfg, named) = (Cfg::new(f), carried::named_blocks(f));
    let is_special = |block: Block| {
        let has_other_way_in = f.block_attributes(block).is_some_and(BlockAttributes::is_entered_otherwise);
        has_other_way_in || named.contains(&f[block].number)
    };
    let edge = |&block: &Block| match *cfg.predecessors(block) {
        [from] if !is_special(block) && has_plain_end(f, from) => Some((from, block)),
        _ => None,
    };
    cfg.reverse_post_order().iter().skip(1).filter_map(edge).collect()
}

fn merge(f: &mut Function, chunk: &mut Chunk) {
    let only_continues = |block| {
        let ends = f.insts(block).filter(|&inst| f.is_terminator(inst) || transfers_control(f, inst));
        f.successors(block).len() == 1
            && ends.map(Some).all(|end| end == f.last_inst(block) && end.and_then(|end| jump_target(f, end)).is_some())
    };
    let edges = chunk.select(with_one_way_in(f).into_iter().filter(|&(from, _)| only_continues(from)));
    change(f, edges, |edit, (from, block)| edit.merge(from, block));
}

fn bypass(f: &mut Function, chunk: &mut Chunk) {
    let is_empty = |block| f.successors(block).len() == 1 && f.insts(block).all(|inst| jump_target(f, inst).is_some());
    let edges = chunk.select(with_one_way_in(f).into_iter().filter(|&(_, block)| is_empty(block)));
    change(f, edges, |edit, (from, block)| edit.bypass(from, block));
}

/// Only a jump that is the block's one terminator, since lowering a branch pseudo may rely on the jump after it.
fn remove_jumps(f: &mut Function, chunk: &mut Chunk) {
    let jump = |&block: &Block| {
        let next = f.next_block(block)?;
        f.first_terminator(block).filter(|&inst| jump_target(f, inst) == Some(next))
    };
    chunk.select(f.blocks().iter().filter_map(jump)).into_iter().for_each(|jump| f.remove(jump));
}
