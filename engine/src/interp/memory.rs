//! Sparse memory. A byte that was never written is a function of the seed and its address.

use rustc_hash::FxHashMap;

use super::env::{Start, mix};
use crate::isa::{Word, low_bits};

/// Memories that cannot alias each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Space {
    Global,
    /// AMDGPU's LDS.
    Local,
    /// The function's own frame: undefined at first, never observed, out of a callee's reach.
    Frame,
}

/// Eight aligned bytes, between two calls that rewrite memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Cell {
    pub epoch: u32,
    pub space: Space,
    pub index: u64,
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let space = if self.space == Space::Local { "LDS" } else { "memory" };
        write!(f, "{space} at {:#x}", self.index * 8)?;
        if self.epoch > 0 { write!(f, " after call {}", self.epoch) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
struct Written {
    value: Word,
    /// The bits that a store reached.
    mask: u64,
}

pub(super) struct Memory {
    start: Start,
    epoch: u32,
    cells: FxHashMap<Cell, Written>,
    /// Space, address and size.
    invariant: Vec<(Space, u64, u64)>,
}

impl Memory {
    pub fn new(start: Start) -> Memory {
        Memory { start, epoch: 0, cells: FxHashMap::default(), invariant: Vec::new() }
    }

    pub fn reset(&mut self, start: Start) {
        (self.start, self.epoch) = (start, 0);
        self.cells.clear();
        self.invariant.clear();
    }

    fn cell(&self, space: Space, address: u64) -> Cell {
        Cell { epoch: if space == Space::Frame { 0 } else { self.epoch }, space, index: address / 8 }
    }

    fn background(&self, cell: Cell) -> Word {
        let bits = mix(self.start.seed ^ (u64::from(cell.epoch) << 8 | cell.space as u64), cell.index);
        // In some states small and equal values are common, so that comparisons go both ways.
        let bits = match self.start.index % 4 {
            1 => bits & 0x0000_0007_0000_0007,
            2 => bits & 0x8101_8101_8101_8103,
            _ => bits,
        };
        Word::known_unless(bits, cell.space == Space::Frame)
    }

    pub fn get(&self, cell: Cell) -> Word {
        self.cells.get(&cell).map_or_else(|| self.background(cell), |written| written.value)
    }

    /// Reads 1 to 8 bytes, little-endian, at any alignment.
    pub fn load(&self, space: Space, address: u64, size: u32) -> Word {
        let shift = (address % 8) as u32 * 8;
        let mut value = self.get(self.cell(space, address)).rearranged(|bits| bits >> shift);
        if shift + 8 * size > 64 {
            value = value | self.get(self.cell(space, address.wrapping_add(8))).rearranged(|bits| bits << (64 - shift));
        }
        value.zero_extend(8 * size)
    }

    /// Writes the low 1 to 8 bytes of `value`.
    pub fn store(&mut self, space: Space, address: u64, size: u32, value: Word) {
        let (shift, mask) = ((address % 8) as u32 * 8, low_bits(8 * size));
        self.merge(self.cell(space, address), mask << shift, value.rearranged(|bits| bits << shift));
        if shift + 8 * size > 64 {
            let down = |bits| bits >> (64 - shift);
            self.merge(self.cell(space, address.wrapping_add(8)), down(mask), value.rearranged(down));
        }
    }

    fn merge(&mut self, cell: Cell, mask: u64, value: Word) {
        let fresh = Written { value: self.background(cell), mask: 0 };
        let written = self.cells.entry(cell).or_insert(fresh);
        *written = Written { value: Word::known(mask).select(value, written.value), mask: written.mask | mask };
    }

    /// What was written so far stays to be observed; later reads see new contents.
    pub fn hand_to_callee(&mut self) {
        self.epoch += 1;
    }

    pub fn note_invariant(&mut self, space: Space, address: u64, size: u64) {
        if self.invariant.last() != Some(&(space, address, size)) {
            self.invariant.push((space, address, size));
        }
    }

    /// Whether memory that a load called invariant changed at any time in the run.
    pub fn invariant_changed(&self) -> bool {
        self.invariant.iter().any(|&(space, address, size)| {
            // In bits, from the start of the first cell.
            let (start, end) = (8 * (address % 8), 8 * (address % 8 + size));
            let is_written = |from: u64| {
                let read = low_bits((end - from).min(64) as u32) & !low_bits(start.saturating_sub(from) as u32);
                let cell = self.cell(space, address.wrapping_add(from / 8));
                self.cells.get(&cell).is_some_and(|written| written.mask & read != 0)
            };
            (self.epoch > 0 && space != Space::Frame) || (0..end).step_by(64).any(is_written)
        })
    }

    /// The cells written outside the frame, in no order, each with the bits that were written.
    pub fn observable(&self) -> impl Iterator<Item = (Cell, u64)> {
        self.cells.iter().filter(|(cell, _)| cell.space != Space::Frame).map(|(&cell, written)| (cell, written.mask))
    }

    /// The cells outside the frame, in no order, that either memory wrote and for which `differ` holds.
    pub fn contradicted_by(&self, other: &Memory, differ: impl Fn(Word, Word) -> bool) -> Vec<Cell> {
        let (mut cells, mut in_both) = (Vec::new(), 0);
        for (&cell, ours) in self.cells.iter().filter(|(cell, _)| cell.space != Space::Frame) {
            let theirs = other.cells.get(&cell);
            in_both += usize::from(theirs.is_some());
            if differ(ours.value, theirs.map_or_else(|| other.background(cell), |theirs| theirs.value)) {
                cells.push(cell);
            }
        }
        if other.observable().count() > in_both {
            let only_theirs = other.observable().map(|(cell, _)| cell).filter(|cell| !self.cells.contains_key(cell));
            cells.extend(only_theirs.filter(|&cell| differ(self.get(cell), other.get(cell))));
        }
        cells
    }

    pub fn fingerprint(&self) -> u64 {
        let hash = |(cell, written): (&Cell, &Written)| mix(mix(cell.index, cell.space as u64), written.value.bits);
        self.cells.iter().map(hash).fold(self.epoch.into(), u64::wrapping_add)
    }
}
