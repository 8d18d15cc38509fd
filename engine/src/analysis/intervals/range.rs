//! Where one set of lanes is live, and with which value.

use smallvec::SmallVec;

use super::{Slot, SlotIndexes};
use crate::analysis::{Cfg, Value, values_on_entry};
use crate::mir::{Block, Function};

/// A stretch of one block, both ends included. A dead definition starts and ends at its own slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Segment {
    pub block: Block,
    pub start: Slot,
    pub end: Slot,
    /// Never [`Value::Undefined`]: lanes without a value are not live.
    pub value: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LiveRange {
    /// Sorted by block and then by slot.
    segments: SmallVec<[Segment; 1]>,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub block: Block,
    pub slot: Slot,
    /// `None` for a read.
    pub writes: Option<Value>,
}

pub(super) type Accesses = SmallVec<[Access; 8]>;

impl LiveRange {
    pub(super) fn new(function: &Function, cfg: &Cfg, slots: &SlotIndexes, mut accesses: Accesses) -> LiveRange {
        let order = |access: &Access| (access.block, slots.key(access.slot));
        accesses.sort_unstable_by_key(order);
        let by_block = || accesses.chunk_by(|a, b| a.block == b.block);
        let mut exposed = by_block().filter(|run| run[0].writes.is_none()).map(|run| run[0].block).peekable();
        if exposed.peek().is_some() {
            let last_written = |block| {
                let earlier = accesses[..accesses.partition_point(|access| access.block <= block)].iter().rev();
                earlier.take_while(|access| access.block == block).find_map(|access| access.writes)
            };
            // What crosses an edge is a read at the end of one block and a write at the start of the next.
            for (block, value) in values_on_entry(function, cfg, exposed, last_written) {
                let exits = cfg.predecessors(block).iter();
                accesses.extend(exits.map(|&block| Access { block, slot: Slot::Exit, writes: None }));
                accesses.push(Access { block, slot: Slot::Entry, writes: Some(value) });
            }
            accesses.sort_unstable_by_key(order);
        }

        let mut segments = SmallVec::<[Segment; 1]>::new();
        let mut is_defined = false;
        for Access { block, slot, writes } in accesses {
            if let Some(value) = writes {
                is_defined = value != Value::Undefined;
                segments.extend(is_defined.then_some(Segment { block, start: slot, end: slot, value }));
            } else if let Some(open) = segments.last_mut().filter(|_| is_defined) {
                open.end = slot;
            }
        }
        LiveRange { segments }
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The segment that holds `slot` of `block`.
    pub fn at(&self, slots: &SlotIndexes, block: Block, slot: Slot) -> Option<&Segment> {
        let key = slots.key(slot);
        let after = self.segments.partition_point(|segment| (segment.block, slots.key(segment.start)) <= (block, key));
        self.segments[..after].last().filter(|segment| segment.block == block && key <= slots.key(segment.end))
    }
}
