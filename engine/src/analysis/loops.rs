//! Natural loops: a header, and the blocks that it dominates and that can return to it.

use cranelift_entity::SecondaryMap;

use super::{Cfg, Dominators};
use crate::mir::{Block, Function};

/// A loop, known by its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Loop {
    pub header: Block,
}

#[derive(Clone, Debug)]
pub(crate) struct Loops {
    innermost: SecondaryMap<Block, Option<Loop>>,
    /// By header.
    nests: SecondaryMap<Block, Nest>,
    is_reducible: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Nest {
    parent: Option<Loop>,
    /// The loop and those inside it take `size` numbers from `first`.
    first: u32,
    size: u32,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { innermost: SecondaryMap::new(), nests: SecondaryMap::new(), is_reducible: true };
        // Inner loops come first. A finished loop collapses into its header, so no block is walked twice.
        let mut collapsed = SecondaryMap::with_capacity(function.block_capacity());
        let (mut stack, mut headers) = (Vec::new(), Vec::new());
        for &header in cfg.reverse_post_order().iter().rev() {
            for &latch in cfg.predecessors(header).iter().filter(|&&from| cfg.rank(from) >= cfg.rank(header)) {
                if dominators.dominates(header, latch) {
                    stack.push(latch);
                } else {
                    loops.is_reducible = false;
                }
            }
            if stack.is_empty() {
                continue;
            }
            headers.push(header);
            loops.innermost[header] = Some(Loop { header });
            loops.nests[header].size = 1;
            while let Some(block) = stack.pop() {
                let block = representative(&mut collapsed, block);
                if block != header {
                    collapsed[block] = Some(header);
                    loops.adopt(header, block);
                    stack.extend(cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from)));
                }
            }
        }
        let mut next = 0;
        for &header in headers.iter().rev() {
            let Nest { parent, size, .. } = loops.nests[header];
            loops.nests[header].first += parent.map_or(next, |parent| loops.nests[parent.header].first);
            next += if parent.is_none() { size } else { 0 };
        }
        loops
    }

    /// Puts `block`, or the loop that it heads, directly into the loop of `header`.
    fn adopt(&mut self, header: Block, block: Block) {
        if self.innermost[block].is_none() {
            self.innermost[block] = Some(Loop { header });
        } else {
            self.nests[block].parent = Some(Loop { header });
            self.nests[block].first = self.nests[header].size;
            self.nests[header].size += self.nests[block].size;
        }
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |inner| self.nests[inner.header].parent)
    }

    /// Takes constant time.
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let Nest { first, size, .. } = self.nests[outer.header];
        self.innermost(block).is_some_and(|inner| (first..first + size).contains(&self.nests[inner.header].first))
    }

    /// Whether every reachable cycle belongs to a loop.
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }
}

/// The header of the outermost finished loop around `block`, else `block`.
fn representative(collapsed: &mut SecondaryMap<Block, Option<Block>>, mut block: Block) -> Block {
    while let Some(header) = collapsed[block] {
        let further = collapsed[header].unwrap_or(header);
        collapsed[block] = Some(further);
        block = further;
    }
    block
}

impl PartialEq for Loops {
    fn eq(&self, other: &Loops) -> bool {
        (&self.innermost, self.is_reducible) == (&other.innermost, other.is_reducible)
            && self.nests.iter().all(|(header, nest)| nest.parent == other.nests[header].parent)
    }
}
