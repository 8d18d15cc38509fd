//! A lane mask that is written in several blocks, in SSA form.
//!
//! PHIs can be needed only on the iterated dominance frontier of the writes, within the scope. They
//! are made when first asked for, and no other block is visited, so a variable costs about as much
//! as the code that it adds.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emit::{Emitter, Mask};
use super::lifetime::Scope;
use crate::analysis::{Cfg, Dominators};
use crate::mir::{Block, Inst};

/// The dominance frontiers: where a value from each block meets others.
pub(super) struct Joins<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

impl<'a> Joins<'a> {
    pub fn new(cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for &join in cfg.reverse_post_order() {
            for &from in cfg.predecessors(join).iter().filter(|&&from| cfg.is_reachable(from)) {
                let above = std::iter::successors(Some(from), |&block| dominators.parent(block));
                for block in above.take_while(|&block| Some(block) != dominators.parent(join)) {
                    if frontiers[block].last() == Some(&join) {
                        break;
                    }
                    frontiers[block].push(join);
                }
            }
        }
        Joins { cfg, dominators, frontiers }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.cfg.is_reachable(block)
    }

    /// A block comes before those that it dominates.
    pub fn preorder(&self, block: Block) -> u32 {
        self.dominators.preorder(block)
    }
}

/// A block in which the variable may change.
struct Change {
    block: Block,
    /// The nearest change that strictly dominates it.
    above: Option<usize>,
    is_join: bool,
    phi: Option<Mask>,
    written: Option<Mask>,
}

pub(super) struct Variable<'a> {
    joins: &'a Joins<'a>,
    /// In preorder.
    changes: Vec<Change>,
    /// New PHIs that have no inputs yet.
    unfinished: Vec<(Block, Inst)>,
}

impl<'a> Variable<'a> {
    /// `writers` must be reachable. `existing` is a PHI of this variable that the caller completes.
    pub fn new(
        joins: &'a Joins<'a>,
        scope: Scope,
        writers: impl IntoIterator<Item = Block>,
        existing: Option<(Block, Mask)>,
    ) -> Self {
        let mut is_join: FxHashMap<Block, bool> = writers.into_iter().map(|block| (block, false)).collect();
        is_join.extend(existing.map(|(block, _)| (block, true)));
        let mut stack: Vec<Block> = is_join.keys().copied().collect();
        while let Some(block) = stack.pop() {
            let in_scope = |&&join: &&Block| join != scope.top && joins.dominators.dominates(scope.top, join);
            for &join in joins.frontiers[block].iter().filter(in_scope) {
                stack.extend(is_join.insert(join, true).is_none().then_some(join));
            }
        }
        let mut blocks = Vec::from_iter(is_join);
        blocks.sort_unstable_by_key(|&(block, _)| joins.preorder(block));

        let mut variable = Variable { joins, changes: Vec::with_capacity(blocks.len()), unfinished: Vec::new() };
        for (block, is_join) in blocks {
            let phi = existing.filter(|phi| phi.0 == block).map(|phi| phi.1);
            variable.changes.push(Change { block, above: variable.nearest(block), is_join, phi, written: None });
        }
        variable
    }

    /// The nearest change that dominates `block`.
    fn nearest(&self, block: Block) -> Option<usize> {
        let order = self.joins.is_reachable(block).then(|| self.joins.preorder(block))?;
        let last = self.changes.partition_point(|change| self.joins.preorder(change.block) <= order).checked_sub(1);
        std::iter::successors(last, |&at| self.changes[at].above)
            .find(|&at| self.joins.dominators.dominates(self.changes[at].block, block))
    }

    /// Records the value at the end of one of the writers. They must come in preorder.
    pub fn write(&mut self, block: Block, value: Mask) {
        if let Some(at) = self.nearest(block) {
            self.changes[at].written = Some(value);
        }
    }

    /// The value at the end of `block`; for a writer that has not written yet, the value before it does.
    pub fn value(&mut self, block: Block, emit: &mut Emitter) -> Mask {
        let mut above = std::iter::successors(self.nearest(block), |&at| self.changes[at].above);
        let Some(at) = above.find(|&at| self.changes[at].is_join || self.changes[at].written.is_some()) else {
            return Mask::Undefined;
        };
        let change = &mut self.changes[at];
        change.written.unwrap_or_else(|| {
            *change.phi.get_or_insert_with(|| {
                let (phi, value) = emit.empty_phi(change.block);
                self.unfinished.push((change.block, phi));
                value
            })
        })
    }

    /// Completes the new PHIs, once every writer has written.
    pub fn finish(mut self, emit: &mut Emitter) {
        while let Some((block, phi)) = self.unfinished.pop() {
            let mut predecessors = self.joins.cfg.predecessors(block).to_vec();
            predecessors.dedup();
            let inputs: Vec<_> = predecessors.into_iter().map(|from| (from, self.value(from, emit))).collect();
            emit.set_phi_inputs(phi, &inputs);
        }
    }
}
