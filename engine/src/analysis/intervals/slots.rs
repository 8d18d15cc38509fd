//! The order of points within a block, in constant time and under insertion.

use cranelift_entity::SecondaryMap;

use crate::faults;
use crate::mir::{Function, Inst};

/// A point in a block. It names its instruction, so it outlasts any renumbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Entry,
    /// Where the instruction reads.
    Use(Inst),
    /// Where it writes.
    Def(Inst),
    Exit,
}

/// Numbers that ascend through each block, with gaps.
#[derive(Clone, Debug)]
pub(crate) struct SlotIndexes {
    numbers: SecondaryMap<Inst, u64>,
}

const STRIDE: u64 = 32;

impl SlotIndexes {
    pub(super) fn new(function: &Function) -> SlotIndexes {
        let mut numbers = SecondaryMap::with_capacity(function.inst_capacity());
        for &block in function.blocks() {
            for (inst, count) in function.insts(block).zip(1..) {
                numbers[inst] = count * STRIDE;
            }
        }
        SlotIndexes { numbers }
    }

    /// Numbers an instruction that was just placed. Where there is no gap, it spreads out the
    /// shortest run after it that is sparse enough (Dietz and Sleator), in amortised logarithmic time.
    pub(super) fn insert(&mut self, function: &Function, inst: Inst) {
        let low = function.previous_inst(inst).map_or(0, |previous| self.numbers[previous]);
        let from_here = || std::iter::successors(Some(inst), |&inst| function.next_inst(inst));
        let mut gaps = 2;
        let mut step = None;
        for next in from_here().skip(1) {
            if self.numbers[next] - low >= gaps * gaps || faults::planted("slots-no-renumbering") {
                step = Some((self.numbers[next] - low) / gaps);
                break;
            }
            gaps += 1;
        }
        let step = step.unwrap_or(STRIDE.max(2 * gaps));
        for (inst, count) in from_here().zip(1..gaps) {
            self.numbers[inst] = low + count * step;
        }
    }

    /// A number that orders the slots of one block.
    pub fn key(&self, slot: Slot) -> u64 {
        match slot {
            Slot::Entry => 0,
            Slot::Use(inst) => 2 * self.numbers[inst],
            Slot::Def(inst) => 2 * self.numbers[inst] + 1,
            Slot::Exit => u64::MAX,
        }
    }

    /// For two instructions of one block.
    pub fn precedes(&self, a: Inst, b: Inst) -> bool {
        self.numbers[a] < self.numbers[b]
    }
}
