//! Basic blocks and the edges between them.

use smallvec::SmallVec;

use super::{Function, Text};
use crate::target::{InstFlags, LaneMask, PhysReg};

/// A basic block of one [`Function`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
super::public_index!(Block, "block");

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The `N` of `bb.N`. Text that is only carried, such as a jump table, refers to it.
    pub(crate) number: u32,
    /// The IR block's name, as in `bb.0.entry`.
    pub(crate) name: Option<Text>,
    /// What stands in parentheses after the label, such as `align 16`.
    pub(crate) attributes: Option<Text>,
    /// Always complete: the reader infers them where the text has none.
    pub(crate) successors: SmallVec<[Successor; 2]>,
    /// Whether to print the successors even where they can be inferred.
    pub(crate) successors_written: bool,
    pub(crate) live_ins: Vec<LiveIn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Successor {
    pub block: Block,
    pub probability: Option<u32>,
}

impl From<Block> for Successor {
    fn from(block: Block) -> Successor {
        Successor { block, probability: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LiveIn {
    pub reg: PhysReg,
    /// `None` for the whole register.
    pub lanes: Option<LaneMask>,
}

impl From<PhysReg> for LiveIn {
    fn from(reg: PhysReg) -> LiveIn {
        LiveIn { reg, lanes: None }
    }
}

impl Function {
    /// The blocks that control can go to from the end of `block`.
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self[block].successors.iter().map(|successor| successor.block)
    }

    /// Whether control can run off the end of `block`.
    pub(crate) fn falls_through(&self, block: Block) -> bool {
        let mut last = self.insts(block).rev().filter(|&inst| !self.is_debug(inst));
        // A bundle is a barrier if any of its members is.
        for inst in last.by_ref() {
            if self.desc(inst).is(InstFlags::BARRIER) {
                return false;
            }
            if !self[inst].bundled {
                break;
            }
        }
        true
    }

    /// The successors that LLVM assumes when the text lists none: the blocks that instructions
    /// other than PHIs name, then the next block if control falls through.
    pub(crate) fn inferred_successors(&self, block: Block) -> SmallVec<[Block; 2]> {
        let outer = self.insts(block).filter(|&inst| !self[inst].bundled && !self.is_phi(inst));
        let named = outer.flat_map(|inst| self[inst].operands.iter().filter_map(|operand| self.named_block(operand)));
        let next = self.next_block(block).filter(|_| self.falls_through(block));
        let mut successors = SmallVec::new();
        for successor in named.chain(next) {
            if !successors.contains(&successor) {
                successors.push(successor);
            }
        }
        successors
    }

    /// Sets the successors of `block` from its instructions and the layout.
    pub(crate) fn infer_successors(&mut self, block: Block) {
        self[block].successors = self.inferred_successors(block).into_iter().map(Successor::from).collect();
    }
}
