//! Predecessors, and an order in which to visit blocks.

use cranelift_entity::SecondaryMap;

use super::groups::Groups;
use crate::mir::{Block, Function};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cfg {
    predecessors: Groups<Block, Block>,
    reverse_post_order: Vec<Block>,
    ranks: SecondaryMap<Block, Option<u32>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let edges = function.blocks().iter().flat_map(|&from| function.successors(from).map(move |to| (to, from)));
        let predecessors = Groups::new(&edges.collect::<Vec<_>>());

        let mut ranks = SecondaryMap::<Block, Option<u32>>::with_capacity(function.block_capacity());
        let mut order = Vec::with_capacity(function.blocks().len());
        let mut stack = Vec::new();
        let mut next = function.entry();
        loop {
            if let Some(block) = next.filter(|&block| ranks[block].is_none()) {
                ranks[block] = Some(0);
                stack.push((block, function.successors(block)));
            }
            let Some((block, successors)) = stack.last_mut() else { break };
            next = successors.next();
            if next.is_none() {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();
        for (rank, &block) in order.iter().enumerate() {
            ranks[block] = Some(rank as u32);
        }
        Cfg { predecessors, reverse_post_order: order, ranks }
    }

    /// In layout order, unreachable ones too, and once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The reachable blocks. Each comes before its successors, except along an edge that closes a cycle.
    pub fn reverse_post_order(&self) -> &[Block] {
        &self.reverse_post_order
    }

    /// Where `block` is in the reverse post-order.
    pub fn rank(&self, block: Block) -> Option<usize> {
        self.ranks[block].map(|rank| rank as usize)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks[block].is_some()
    }
}
