//! The order of blocks and instructions, kept apart from their data.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, BlockData, Function, Inst, InstData};

#[derive(Clone, Default)]
pub(super) struct Layout {
    order: Vec<Block>,
    blocks: SecondaryMap<Block, BlockNode>,
    insts: SecondaryMap<Inst, InstNode>,
}

#[derive(Clone, Default)]
struct BlockNode {
    position: Option<u32>,
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
}

#[derive(Clone, Default)]
struct InstNode {
    block: PackedOption<Block>,
    previous: PackedOption<Inst>,
    next: PackedOption<Inst>,
}

/// The instructions of one block.
#[derive(Clone)]
struct Insts<'a> {
    layout: &'a Layout,
    /// The first and the last that are left.
    ends: Option<(Inst, Inst)>,
}

impl Iterator for Insts<'_> {
    type Item = Inst;

    fn next(&mut self) -> Option<Inst> {
        let (first, last) = self.ends?;
        self.ends = self.layout.insts[first].next.expand().filter(|_| first != last).map(|next| (next, last));
        Some(first)
    }
}

impl DoubleEndedIterator for Insts<'_> {
    fn next_back(&mut self) -> Option<Inst> {
        let (first, last) = self.ends?;
        self.ends =
            self.layout.insts[last].previous.expand().filter(|_| first != last).map(|previous| (first, previous));
        Some(last)
    }
}

/// Blocks.
impl Function {
    /// The blocks in layout order. The first is the entry.
    pub fn blocks(&self) -> &[Block] {
        &self.layout.order
    }

    pub(crate) fn entry(&self) -> Option<Block> {
        self.blocks().first().copied()
    }

    /// Where `block` is in [`Function::blocks`], if it is there.
    pub(crate) fn block_position(&self, block: Block) -> Option<usize> {
        self.layout.blocks[block].position.map(|position| position as usize)
    }

    pub(crate) fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks().get(self.block_position(block)? + 1).copied()
    }

    /// A block with a fresh number that is not in the layout yet.
    pub(crate) fn make_block(&mut self) -> Block {
        let number = self.blocks.last().map_or(0, |(_, last)| last.number + 1).max(self.next_block_number);
        self.blocks.push(BlockData { number, ..BlockData::default() })
    }

    pub(crate) fn append_block(&mut self, block: Block) {
        debug_assert_eq!(self.block_position(block), None);
        self.layout.blocks[block].position = Some(self.layout.order.len() as u32);
        self.layout.order.push(block);
    }

    /// Replaces the layout. A block that is left out keeps its instructions but is not printed.
    pub(crate) fn set_block_order(&mut self, order: impl IntoIterator<Item = Block>) {
        for block in std::mem::take(&mut self.layout.order) {
            self.layout.blocks[block].position = None;
        }
        order.into_iter().for_each(|block| self.append_block(block));
    }
}

/// Instructions.
impl Function {
    /// The instructions of `block`, in order.
    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + Clone {
        Insts { layout: &self.layout, ends: self.first_inst(block).zip(self.last_inst(block)) }
    }

    /// Every instruction, in layout order.
    pub fn all_insts(&self) -> impl DoubleEndedIterator<Item = Inst> + Clone {
        self.blocks().iter().flat_map(|&block| self.insts(block))
    }

    /// The block that holds `inst`, or `None` once it is removed.
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.layout.insts[inst].block.expand()
    }

    pub(crate) fn first_inst(&self, block: Block) -> Option<Inst> {
        self.layout.blocks[block].first.expand()
    }

    pub(crate) fn last_inst(&self, block: Block) -> Option<Inst> {
        self.layout.blocks[block].last.expand()
    }

    pub(crate) fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.insts[inst].next.expand()
    }

    pub(crate) fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.layout.insts[inst].previous.expand()
    }

    /// An instruction that is in no block yet.
    pub(crate) fn make_inst(&mut self, data: InstData) -> Inst {
        self.insts.push(data)
    }

    /// Puts an instruction that is in no block into `block`: before `before`, or at the end.
    pub(crate) fn place(&mut self, inst: Inst, block: Block, before: Option<Inst>) {
        debug_assert!(self.block_of(inst).is_none() && before.is_none_or(|next| self.block_of(next) == Some(block)));
        let previous = before.map_or(self.last_inst(block), |next| self.previous_inst(next));
        self.layout.insts[inst].block = block.into();
        self.link(block, previous, Some(inst));
        self.link(block, Some(inst), before);
    }

    /// Adds a new instruction to `block`: before `before`, or at the end.
    pub(crate) fn insert(&mut self, block: Block, before: Option<Inst>, data: InstData) -> Inst {
        let inst = self.make_inst(data);
        self.place(inst, block, before);
        inst
    }

    pub(crate) fn append(&mut self, block: Block, data: InstData) -> Inst {
        self.insert(block, None, data)
    }

    /// Takes `inst` out of its block. Its data stays readable.
    pub fn remove(&mut self, inst: Inst) {
        let node = std::mem::take(&mut self.layout.insts[inst]);
        if let Some(block) = node.block.expand() {
            self.link(block, node.previous.expand(), node.next.expand());
        }
    }

    /// Makes `next` follow `previous`, where `None` is an end of the block.
    fn link(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        match previous {
            Some(previous) => self.layout.insts[previous].next = next.into(),
            None => self.layout.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.layout.insts[next].previous = previous.into(),
            None => self.layout.blocks[block].last = previous.into(),
        }
    }
}
