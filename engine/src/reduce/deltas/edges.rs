//! Removes edges, with the blocks and values that only they led to.

use cranelift_entity::SecondaryMap;

use super::{Chunk, DeltaPass, Step};
use crate::analysis::{Cfg, Dominators, Loops, PostDominators};
use crate::mir::{Block, Function};
use crate::reduce::edit::flow::{FlowEdit, has_plain_end};
use crate::reduce::edit::{Cascade, structure};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "edges",
    summary: "makes branches unconditional, runs loops once, and returns early",
    steps: &[Step::exact(skip), Step::exact(enter), Step::exact(return_early)],
};

struct Graph {
    cfg: Cfg,
    dominators: Dominators,
    post_dominators: PostDominators,
    loops: Loops,
}

impl Graph {
    fn new(f: &Function) -> Graph {
        let cfg = Cfg::new(f);
        let (dominators, post_dominators) = (Dominators::new(f, &cfg), PostDominators::new(f, &cfg));
        Graph { loops: Loops::new(f, &cfg, &dominators), cfg, dominators, post_dominators }
    }

    fn leaves_loop(&self, from: Block, to: Block) -> bool {
        self.loops.innermost(from).is_some_and(|inner| !self.loops.contains(inner, to))
    }

    /// The successors that a branch could keep, the one that skips most code first. A back edge is never among them.
    fn choices(&self, f: &Function, block: Block) -> Vec<Block> {
        if f.successors(block).len() < 2 || !has_plain_end(f, block) {
            return Vec::new();
        }
        let is_forward = |&to: &Block| !self.cfg.is_reachable(block) || self.cfg.rank(to) > self.cfg.rank(block);
        let mut choices: Vec<_> = f.successors(block).filter(is_forward).collect();
        choices.sort_by_key(|&to| {
            let skips = (self.leaves_loop(block, to), self.post_dominators.dominates(to, block), self.cfg.rank(to));
            std::cmp::Reverse(skips)
        });
        choices
    }

    /// For a loop that `block` leaves and that is closed by a jump further on: that jump's block, and the exit.
    fn later_latch(&self, f: &Function, block: Block) -> Option<(Block, Block)> {
        let exit = f.successors(block).find(|&to| self.leaves_loop(block, to))?;
        let is_latch = |&latch: &Block| {
            f.successors(latch).len() == 1 && has_plain_end(f, latch) && self.dominators.dominates(block, latch)
        };
        let header = self.loops.innermost(block)?.header;
        Some((self.cfg.predecessors(header).iter().copied().find(is_latch)?, exit))
    }
}

/// Keeps the edge that goes round a conditional block or out of a loop.
fn skip(f: &mut Function, chunk: &mut Chunk) {
    let graph = Graph::new(f);
    let edges = f
        .blocks()
        .iter()
        .filter_map(|&block| Some((block, graph.choices(f, block).first().copied())).filter(|edge| edge.1.is_some()));
    let edges = chunk.select(edges);
    redirect(f, edges);
}

/// Keeps one of the other edges. Where that was a loop's exit test, the loop now ends after its first iteration.
fn enter(f: &mut Function, chunk: &mut Chunk) {
    let graph = Graph::new(f);
    let edges =
        f.blocks().iter().flat_map(|&from| graph.choices(f, from).into_iter().skip(1).map(move |to| (from, to)));
    let edges = chunk.select(edges.map(|(from, to)| (from, to, graph.later_latch(f, from))));
    if edges.is_empty() {
        return;
    }
    let (mut edit, mut is_done) = (FlowEdit::new(f, Cascade::Yes), SecondaryMap::<Block, bool>::new());
    for (from, to, latch) in edges {
        if std::mem::replace(&mut is_done[from], true) {
            continue;
        }
        edit.redirect(from, Some(to));
        if let Some((latch, exit)) = latch.filter(|&(_, exit)| exit != to)
            && !std::mem::replace(&mut is_done[latch], true)
        {
            edit.move_exit(from, latch, exit);
        }
    }
    edit.finish();
}

/// In structured control flow, only where all lanes have come together again.
fn return_early(f: &mut Function, chunk: &mut Chunk) {
    let (graph, is_structured) = (Graph::new(f), structure::is_structured(f));
    let is_uniform = |block| !is_structured || f.entry().is_some_and(|e| graph.post_dominators.dominates(block, e));
    let can_return = |&&block: &&Block| f.successors(block).len() > 0 && has_plain_end(f, block) && is_uniform(block);
    let blocks = chunk.select(f.blocks().iter().filter(can_return).map(|&block| (block, None)));
    redirect(f, blocks);
}

fn redirect(f: &mut Function, edges: Vec<(Block, Option<Block>)>) {
    if !edges.is_empty() {
        let mut edit = FlowEdit::new(f, Cascade::Yes);
        edges.into_iter().for_each(|(from, to)| edit.redirect(from, to));
        edit.finish();
    }
}
