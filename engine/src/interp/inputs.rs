//! Start states that suit the function.
//!
//! A backward sweep finds what each live-in register, loaded value and result of a call is used for. It is
//! only a guess: a wrong one costs a discarded start state, never a wrong verdict.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::backend::Platform;
use super::floats;
use super::promises::{Promise, Shape};
use super::start::{Start, mix};
use crate::mir::{Block, Function, Inst};
use crate::semantics::low_bits;
use crate::target::PhysReg;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Uses: u16 {
        /// A pointer, or its low dword, or something that is added to one.
        const ADDRESS = 1 << 0;
        const ADDRESS_HIGH = 1 << 1;
        /// It is scaled and then added to a pointer.
        const INDEX = 1 << 2;
        /// It decides when a loop ends, or how much stack is allocated.
        const BOUND = 1 << 3;
        /// The high dword of a number.
        const UPPER = 1 << 4;
        /// It is compared with something.
        const TESTED = 1 << 5;
        const MASK = 1 << 6;
        /// It is copied from a vector register to a scalar one.
        const UNIFORM = 1 << 7;
        const LIVE_IN = 1 << 8;
        /// The number of a work-item in its group, or of the group.
        const WORK_ITEM = 1 << 9;
        /// The code itself rounds it down to an address.
        const ROUNDED = 1 << 10;
        /// Two halves, one single, and the two dwords of a double.
        const HALVES = 1 << 11;
        const SINGLE = 1 << 12;
        const DOUBLE_LOW = 1 << 13;
        const DOUBLE_HIGH = 1 << 14;
    }
}

impl Uses {
    /// For each of two dwords that hold floats of this width.
    pub fn of_floats(bits: u32) -> [Uses; 2] {
        match bits {
            16 => [Uses::HALVES; 2],
            32 => [Uses::SINGLE; 2],
            64 => [Uses::DOUBLE_LOW, Uses::DOUBLE_HIGH],
            _ => [Uses::empty(); 2],
        }
    }

    /// The uses of a value whose low bits are cleared to give one that has these.
    pub fn rounded(self) -> Uses {
        if self.contains(Uses::ADDRESS) { self | Uses::ROUNDED } else { self }
    }

    /// The uses of a factor of a product that has these.
    pub fn scaled(self) -> Uses {
        let index = if self.contains(Uses::ADDRESS) { Uses::INDEX } else { Uses::empty() };
        let upper = if self.contains(Uses::ADDRESS_HIGH) { Uses::UPPER } else { Uses::empty() };
        self & (Uses::INDEX | Uses::BOUND | Uses::UPPER | Uses::UNIFORM) | index | upper
    }
}

/// What a value should be like, and what it must be like.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted {
    pub uses: Uses,
    pub promise: Promise,
    /// For a live-in register, how much of it is live.
    pub bits: u32,
}

/// The most dwords of one load whose uses are kept.
const LOADED_PARTS: usize = 16;

#[derive(Default)]
pub(super) struct Inputs {
    /// By the backend's numbers for its physical registers.
    pub registers: Vec<Wanted>,
    pub loads: SecondaryMap<Inst, [Uses; LOADED_PARTS]>,
    pub results: FxHashMap<(Inst, usize), Uses>,
    /// What values are compared with.
    pub constants: Vec<u64>,
    /// The greatest that a memory operand promises.
    pub alignment: u64,
    /// AMDGPU's `MODE` register at the entry.
    pub mode: u64,
    /// Whether the reference, and whether the candidate, must wait for its memory operations.
    pub must_wait: [[bool; 2]; 2],
    /// Whether every quad of lanes starts with all or none of them active.
    pub has_whole_quads: bool,
}

/// What an input is to be.
pub(super) enum Choice {
    Pointer,
    Number(u64),
    /// Whatever the backend gives a register of its kind.
    Any,
}

impl Inputs {
    pub fn of_load(&self, inst: Inst, part: usize) -> Wanted {
        Wanted { uses: self.loads[inst].get(part).copied().unwrap_or_default(), ..Wanted::default() }
    }

    pub fn of_result(&self, call: Inst, slot: usize) -> Uses {
        self.results.get(&(call, slot)).copied().unwrap_or_default()
    }

    /// With `is_wild`, even a loop bound or an index may be large.
    pub fn choose(&self, Wanted { uses, promise, .. }: Wanted, start: &Start, key: u64, is_wild: bool) -> Choice {
        let dice = start.random(mix(key, 0xd1ce));
        let (coin, rare, pick) = (dice & 1 == 0, dice >> 1 & 3 == 0, dice >> 16);
        let is_address = uses.contains(Uses::ADDRESS) && !uses.contains(Uses::INDEX);
        let is_small = uses.intersects(Uses::BOUND | Uses::INDEX);
        let points = match promise.shape {
            Shape::Pointer { .. } => true,
            // Either side of a sum may be the pointer, and an integer may be cast to one.
            Shape::Integer { .. } => is_address && !is_small,
            Shape::Unknown => is_address && (!is_small || coin),
        };
        let is_tested =
            uses.contains(Uses::TESTED) && start.index > 0 && dice >> 3 & 3 < 1 + u64::from(start.index > 3);
        if points {
            let may_be_null = is_tested && !matches!(promise.shape, Shape::Pointer { is_nonnull: true, .. });
            return if may_be_null && dice >> 5 & 1 == 0 { Choice::Number(0) } else { Choice::Pointer };
        }
        let near_constant = || {
            let constant = self.constants.get(pick as usize % self.constants.len().max(1)).copied().unwrap_or(0);
            match dice >> 5 & 7 {
                0 | 1 => 0,
                // The same for all inputs, so that they equal each other.
                2 => start.value(0xe9a1, 64),
                3 => constant.wrapping_add(if coin { 1 } else { u64::MAX }),
                _ => constant,
            }
        };
        Choice::Number(match () {
            () if uses.contains(Uses::UPPER) && !is_small && !is_address && !is_wild => 0,
            () if is_tested && (is_wild || !is_small || near_constant() < 256) => near_constant(),
            () if is_address && promise.shape == Shape::Unknown => pick % 5 * 8,
            () if (is_small || is_address) && !is_wild => pick % if start.index > 3 && rare { 70 } else { 9 },
            () => return floats::dword(uses, start, key).map_or(Choice::Any, Choice::Number),
        })
    }

    /// The start of a region that other pointers are unlikely to reach. In one state of eight, all are the same.
    pub fn pointer(start: &Start, key: u64, width: u32) -> u64 {
        let region = if start.index % 8 == 3 { 0 } else { start.random(mix(key, 0xadd2)) };
        // Addresses of 64 bits are above 2^32, so that cutting one to a word shows.
        if width > 32 { (1 << 33) + ((region % (1 << 16)) << 20) } else { 0x0400_0000 + ((region % 0x1_8000) << 12) }
    }

    /// A value of `width` bits that suits `wanted`, unless any would.
    pub fn in_memory(&self, wanted: Wanted, start: &Start, key: u64, width: u32) -> Option<u64> {
        let uses = if width < 32 && wanted.uses.contains(Uses::ADDRESS) { wanted.uses.scaled() } else { wanted.uses };
        if uses.contains(Uses::ADDRESS_HIGH) && !uses.intersects(Uses::INDEX | Uses::ADDRESS) {
            return Some(2);
        }
        match self.choose(Wanted { uses, ..wanted }, start, key, start.index % 8 == 6) {
            Choice::Pointer => Some(Inputs::pointer(start, key, width)),
            Choice::Number(number) => Some(number & low_bits(width)),
            Choice::Any => None,
        }
    }

    /// Eight bytes for a callee to leave in a stack object: pointers, small numbers or any bits, by the state.
    pub fn left_by_callee(start: &Start, key: u64, platform: &Platform) -> u64 {
        let pointer = |key| Inputs::pointer(start, key, platform.stack_bits);
        match start.index / 2 % 3 {
            0 => start.random(key) & 0x0000_0007_0000_0007,
            1 if platform.stack_bits == 64 => pointer(key),
            1 => pointer(key) | pointer(!key) << 32,
            _ => start.random(key),
        }
    }
}

pub(super) fn live_ins(function: &Function) -> impl Iterator<Item = PhysReg> {
    let of_entry = function.entry().into_iter().flat_map(|entry| &function[entry].live_ins).map(|live| live.reg);
    of_entry.chain(function.header.live_ins.iter().map(|live| live.0))
}

/// The later uses of each slot's current value. The backend numbers the slots, the physical ones first.
pub(super) struct Sweep {
    slots: Vec<Uses>,
    physical: usize,
    /// By their addresses in the frame.
    pub spilled: FxHashMap<u64, Uses>,
    pub inputs: Inputs,
    /// Whether the branches of the current block decide when a loop ends.
    pub ends_loop: bool,
}

impl Sweep {
    /// `visit` goes backward through a block.
    pub fn run(function: &Function, physical: usize, total: usize, mut visit: impl FnMut(&mut Sweep, Block)) -> Inputs {
        let (spilled, inputs) = Default::default();
        let mut sweep = Sweep { slots: vec![Uses::empty(); total], physical, spilled, inputs, ends_loop: false };
        let (blocks, loop_ends) = (function.blocks(), loop_ends(function));
        let mut at_starts = vec![Uses::empty(); physical * blocks.len()];
        // A second round carries uses along the back edges.
        for _ in 0..1 + usize::from(loop_ends.contains(&true)) {
            for (position, &block) in blocks.iter().enumerate().rev() {
                sweep.slots[..physical].fill(Uses::empty());
                for successor in function.successors(block).filter_map(|successor| function.block_position(successor)) {
                    let later = &at_starts[physical * successor..][..physical];
                    sweep.slots.iter_mut().zip(later).for_each(|(uses, &later)| *uses |= later);
                }
                sweep.ends_loop = loop_ends[position];
                visit(&mut sweep, block);
                at_starts[physical * position..][..physical].copy_from_slice(&sweep.slots[..physical]);
            }
        }
        let mut inputs = sweep.inputs;
        inputs.registers = sweep.slots[..physical].iter().map(|&uses| Wanted { uses, ..Wanted::default() }).collect();
        inputs.constants.sort_unstable();
        inputs.constants.dedup();
        inputs
    }

    /// The uses of what is written to `slot`. A physical register held something unrelated before.
    #[inline]
    pub fn take(&mut self, slot: usize) -> Uses {
        if slot < self.physical { std::mem::take(&mut self.slots[slot]) } else { self.slots[slot] }
    }

    #[inline]
    pub fn mark(&mut self, slot: usize, uses: Uses) {
        self.slots[slot] |= uses;
    }

    /// The uses of a branch condition.
    pub fn condition(&self) -> Uses {
        if self.ends_loop { Uses::BOUND } else { Uses::empty() }
    }

    pub fn loaded(&mut self, inst: Inst, part: usize, uses: Uses) {
        let uses = uses - Uses::UNIFORM - Uses::MASK;
        if !uses.is_empty() && part < LOADED_PARTS {
            self.inputs.loads[inst][part] |= uses;
        }
    }

    /// For the result in the register with this `number`.
    pub fn returned(&mut self, call: Inst, number: usize, slot: usize) {
        let uses = self.take(slot);
        *self.inputs.results.entry((call, number)).or_default() |= uses;
    }
}

/// For each block in layout order: whether a back edge starts or ends there, or it branches out from between the two.
fn loop_ends(function: &Function) -> Vec<bool> {
    let blocks = function.blocks();
    let targets =
        |position: usize| function.successors(blocks[position]).filter_map(|target| function.block_position(target));
    let mut ends = vec![false; blocks.len()];
    // For each block, the last one with a back edge to it.
    let mut latches = vec![None; blocks.len()];
    for position in 0..blocks.len() {
        for header in targets(position).filter(|&target| target <= position) {
            (ends[header], ends[position], latches[header]) = (true, true, Some(position));
        }
    }
    let mut open = Vec::new();
    for position in 0..blocks.len() {
        open.retain(|&latch| latch >= position);
        open.extend(latches[position]);
        ends[position] |= open.last().is_some_and(|&latch| targets(position).any(|target| target > latch));
    }
    ends
}
