//! Dominator and post-dominator trees.
//!
//! Both hang from a root that is no block: it precedes the entry, or follows every exit.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Cfg;
use super::graph::{Node, immediate_dominators};
use crate::faults;
use crate::mir::{Block, Function};

/// As in LLVM, an unreachable block is dominated by every block, and dominates no reachable one.
pub(crate) type Dominators = Tree<false>;

/// Here "dominates" means "post-dominates". Every block is in the tree: a cycle that reaches no
/// exit has one of its blocks taken for an exit.
pub(crate) type PostDominators = Tree<true>;

#[derive(Clone, Debug)]
pub(crate) struct Tree<const POST: bool> {
    entries: SecondaryMap<Node, Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    parent: Node,
    /// The subtree takes `size` numbers from `first`. A block outside the tree has size 0.
    first: u32,
    size: u32,
}

const OUTSIDE: Entry = Entry { parent: Node::ROOT, first: 0, size: 0 };

fn node(block: Block) -> Node {
    Node::new(block.index() + 1)
}

fn block(node: Node) -> Option<Block> {
    node.index().checked_sub(1).map(Block::new)
}

impl Dominators {
    pub fn new(function: &Function, cfg: &Cfg) -> Dominators {
        let mut edges = Vec::from_iter(function.entry().map(|entry| (Node::ROOT, node(entry))));
        for &from in cfg.reverse_post_order() {
            edges.extend(function.successors(from).map(|to| (node(from), node(to))));
        }
        Tree::from_edges(function, &edges)
    }
}

impl PostDominators {
    pub fn new(function: &Function, cfg: &Cfg) -> PostDominators {
        let blocks = function.blocks().iter();
        let exits = blocks.clone().filter(|&&block| function.successors(block).len() == 0);
        let mut seen = SecondaryMap::<Block, bool>::with_capacity(function.block_capacity());
        let (mut edges, mut stack) = (Vec::new(), Vec::new());
        for &exit in exits.chain(cfg.reverse_post_order().iter().rev()).chain(blocks.rev()) {
            if !seen[exit] {
                edges.push((Node::ROOT, node(exit)));
                stack.push(exit);
            }
            while let Some(to) = stack.pop() {
                if !std::mem::replace(&mut seen[to], true) {
                    edges.extend(cfg.predecessors(to).iter().map(|&from| (node(to), node(from))));
                    stack.extend(cfg.predecessors(to));
                }
            }
        }
        Tree::from_edges(function, &edges)
    }
}

impl<const POST: bool> Tree<POST> {
    fn from_edges(function: &Function, edges: &[(Node, Node)]) -> Self {
        let count = function.block_capacity() + 1;
        let parents = immediate_dominators(count, edges);
        let mut entries = SecondaryMap::with_default(OUTSIDE);
        entries.resize(count);
        // Until the second loop, `first` is the offset among the parent's descendants.
        for &(child, parent) in parents.iter().rev() {
            entries[child].size += 1;
            entries[child].first = entries[parent].size + 1;
            entries[parent].size += entries[child].size;
        }
        entries[Node::ROOT].size += 1;
        for &(child, parent) in &parents {
            entries[child].parent = parent;
            entries[child].first += entries[parent].first;
        }
        Tree { entries }
    }

    /// A block dominates itself. Takes constant time.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.entries[node(a)], &self.entries[node(b)]);
        let slack = u32::from(faults::planted("dominators-subtree-too-wide"));
        b.size == 0 || (a.first..a.first + a.size + slack).contains(&b.first)
    }

    /// The immediate dominator.
    pub fn parent(&self, child: Block) -> Option<Block> {
        block(self.entries[node(child)].parent)
    }

    /// A number that sorts each block just before those that it dominates.
    pub fn preorder(&self, block: Block) -> u32 {
        self.entries[node(block)].first
    }

    fn edges(&self) -> impl Iterator<Item = (Node, Node)> {
        self.entries.iter().filter(|(_, entry)| entry.size != 0).map(|(child, entry)| (child, entry.parent))
    }
}

/// The numbering follows the order of successors, which is no part of the tree.
impl<const POST: bool> PartialEq for Tree<POST> {
    fn eq(&self, other: &Self) -> bool {
        self.edges().eq(other.edges())
    }
}
