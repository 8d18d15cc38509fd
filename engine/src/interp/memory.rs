//! Sparse memory. A byte that was never written is a function of the seed and its address.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::start::{Start, mix};
use super::symbols::Symbols;
use crate::mir::Inst;
use crate::semantics::{Word, low_bits};

/// Memories that cannot alias each other. In the last two, each lane has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Space {
    Global,
    /// AMDGPU's LDS.
    Local,
    /// The function's own frame: undefined at first, and observed only where its address escapes.
    Frame,
    /// The frames of its callers, where they have an address space of their own.
    Private,
}

/// The lane of an address in [`Space::Frame`] or [`Space::Private`] is above this bit.
pub(super) const LANE_SHIFT: u32 = 48;

/// Eight aligned bytes, between two calls that use memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Cell {
    pub epoch: u32,
    pub space: Space,
    pub index: u64,
}

impl Cell {
    /// Where a cell of the frame is within its lane.
    pub fn address(self) -> u64 {
        (8 * self.index) & low_bits(LANE_SHIFT)
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let address = self.index * 8;
        match self.space {
            Space::Global => write!(f, "memory at {address:#x}")?,
            Space::Local => write!(f, "LDS at {address:#x}")?,
            _ => write!(f, "scratch of lane {} at {:#x}", address >> LANE_SHIFT, address & low_bits(LANE_SHIFT))?,
        }
        if self.epoch > 0 { write!(f, " after call {}", self.epoch) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
struct Written {
    value: Word,
    /// The bits that a store reached.
    mask: u64,
    writer: Option<Inst>,
}

/// What the reference has chosen about memory that it did not write.
#[derive(Clone, Default)]
struct Choices {
    /// A mask, and the bits under it.
    contents: FxHashMap<Cell, (u64, u64)>,
    /// The cells that callees leave alone, because a load calls them invariant or their pointer is `noalias`.
    constant: FxHashSet<(Space, u64)>,
}

pub(super) struct Memory {
    start: Start,
    pub symbols: Rc<Symbols>,
    /// Where the caller has put arguments in the frame.
    pub arguments: Range<u64>,
    /// For each epoch after the first, the one whose contents it starts with.
    epochs: Vec<u32>,
    cells: FxHashMap<Cell, Written>,
    /// Space, address and size.
    invariant: Vec<(Space, u64, u64)>,
    choices: Option<Rc<Choices>>,
    is_settled: bool,
}

/// Calls `visit` with each cell index of `size` bytes at `address`, and the mask of those bytes in it.
pub(super) fn for_each_cell(address: u64, size: u64, mut visit: impl FnMut(u64, u64)) {
    // In bits, from the start of the first cell.
    let (start, end) = (8 * (address % 8), 8 * (address % 8 + size));
    for from in (0..end).step_by(64) {
        let mask = low_bits((end - from).min(64) as u32) & !low_bits(start.saturating_sub(from) as u32);
        visit(address.wrapping_add(from / 8) / 8, mask);
    }
}

impl Memory {
    pub fn new(start: Start, symbols: Rc<Symbols>) -> Memory {
        let (cells, epochs, invariant) = Default::default();
        Memory { start, symbols, arguments: 0..0, epochs, cells, invariant, choices: None, is_settled: false }
    }

    /// Forgets what was written, but not what was chosen.
    pub fn reset(&mut self, start: Start) {
        self.start = start;
        self.epochs.clear();
        self.cells.clear();
        self.invariant.clear();
    }

    /// A loop that fills memory would take hundreds of megabytes before it had spent its steps.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.cells.len() > 1 << 17
    }

    pub fn unsettle(&mut self) {
        (self.choices, self.is_settled) = (None, false);
    }

    pub fn settle(&mut self) {
        self.is_settled = true;
    }

    /// Takes over the choices of `other`, and settles them.
    pub fn adopt(&mut self, other: &Memory) {
        (self.choices, self.is_settled) = (other.choices.clone(), true);
    }

    pub fn is_constant(&self, space: Space, address: u64) -> bool {
        space == Space::Global && self.symbols.is_constant(address)
    }

    #[inline]
    fn cell(&self, space: Space, index: u64) -> Cell {
        let is_kept = || {
            space == Space::Frame
                || self.is_constant(space, 8 * index)
                || self.choices.as_ref().is_some_and(|choices| choices.constant.contains(&(space, index)))
        };
        Cell { epoch: if self.epochs.is_empty() || is_kept() { 0 } else { self.epochs.len() as u32 }, space, index }
    }

    /// The same cell in the epoch in which a callee last rewrote it. The frame counts from its arguments,
    /// which are the same wherever it is.
    #[inline]
    fn origin(&self, cell: Cell) -> Cell {
        if cell.space == Space::Frame {
            return Cell { index: cell.index.wrapping_sub(self.arguments.start / 8), ..cell };
        }
        let origin = cell.epoch.checked_sub(1).and_then(|earlier| self.epochs.get(earlier as usize));
        Cell { epoch: origin.copied().unwrap_or(cell.epoch), ..cell }
    }

    fn holds_arguments(&self, cell: Cell) -> bool {
        (self.arguments.start & !7..self.arguments.end).contains(&cell.address())
    }

    fn background(&self, cell: Cell) -> Word {
        let (is_undefined, cell) = (cell.space == Space::Frame && !self.holds_arguments(cell), self.origin(cell));
        if self.is_constant(cell.space, cell.index.wrapping_mul(8))
            && let Some(contents) = self.symbols.contents(cell.index)
        {
            return contents;
        }
        let bits = mix(self.start.seed ^ (u64::from(cell.epoch) << 8 | cell.space as u64), cell.index);
        // In some states small and equal values are common, so that comparisons go both ways.
        let bits = match self.start.index % 4 {
            1 => bits & 0x0000_0007_0000_0007,
            2 => bits & 0x8101_8101_8101_8103,
            _ => bits,
        };
        let chosen = self.choices.as_ref().and_then(|choices| choices.contents.get(&cell));
        let bits = chosen.map_or(bits, |&(mask, chosen)| bits & !mask | chosen);
        Word::known_unless(bits, is_undefined)
    }

    #[inline]
    pub fn get(&self, cell: Cell) -> Word {
        self.cells.get(&cell).map_or_else(|| self.background(cell), |written| written.value)
    }

    pub fn writer(&self, cell: Cell) -> Option<Inst> {
        self.cells.get(&cell)?.writer
    }

    /// Reads 1 to 8 bytes, little-endian, at any alignment.
    pub fn load(&self, space: Space, address: u64, size: u32) -> Word {
        let shift = (address % 8) as u32 * 8;
        let mut value = self.get(self.cell(space, address / 8)).rearranged(|bits| bits >> shift);
        if shift + 8 * size > 64 {
            let next = self.get(self.cell(space, address.wrapping_add(8) / 8));
            value = value | next.rearranged(|bits| bits << (64 - shift));
        }
        value.zero_extend(8 * size)
    }

    /// Writes the low 1 to 8 bytes of `value`.
    pub fn store(&mut self, space: Space, address: u64, size: u32, value: Word, writer: Option<Inst>) {
        let (shift, mask) = ((address % 8) as u32 * 8, low_bits(8 * size));
        self.merge(self.cell(space, address / 8), mask << shift, value.rearranged(|bits| bits << shift), writer);
        if shift + 8 * size > 64 {
            let down = |bits| bits >> (64 - shift);
            self.merge(self.cell(space, address.wrapping_add(8) / 8), down(mask), value.rearranged(down), writer);
        }
    }

    fn merge(&mut self, cell: Cell, mask: u64, value: Word, writer: Option<Inst>) {
        let background = if mask == u64::MAX { value } else { self.background(cell) };
        let written = self.cells.entry(cell).or_insert(Written { value: background, mask: 0, writer });
        *written = Written { value: Word::known(mask).select(value, written.value), mask: written.mask | mask, writer };
    }

    /// Makes `bits` the first contents of 1 to 8 aligned bytes, unless they already have some.
    pub fn choose(&mut self, space: Space, address: u64, size: u32, bits: u64) {
        let (cell, shift) = (self.cell(space, address / 8), (address % 8) as u32 * 8);
        let is_free = !self.is_constant(space, address) && (space != Space::Frame || self.holds_arguments(cell));
        if self.is_settled || !is_free || shift + 8 * size > 64 {
            return;
        }
        let (origin, mask) = (self.origin(cell), low_bits(8 * size) << shift);
        let written = self.cells.get_mut(&cell);
        if written.as_ref().is_some_and(|written| written.mask & mask != 0) {
            return;
        }
        let chosen = Rc::make_mut(self.choices.get_or_insert_default()).contents.entry(origin).or_default();
        if chosen.0 & mask == 0 {
            *chosen = (chosen.0 | mask, chosen.1 | bits << shift & mask);
            if let Some(written) = written {
                written.value = Word::known(mask).select(Word::known(bits << shift), written.value);
            }
        }
    }

    /// What was written so far stays to be observed. If the callee `writes`, later reads see new contents.
    pub fn hand_to_callee(&mut self, writes: bool) {
        let now = self.epochs.len() as u32;
        self.epochs.push(if writes { now + 1 } else { self.epochs.last().copied().unwrap_or(0) });
        if now == 0 {
            for (space, address, size) in self.invariant.clone() {
                self.keep_from_callees(space, address, size);
            }
        }
        if !writes {
            let current = self.cells.iter().filter(|(cell, _)| cell.epoch == now && cell.space != Space::Frame);
            let kept: Vec<_> = current.map(|(&cell, &written)| (Cell { epoch: now + 1, ..cell }, written)).collect();
            self.cells.extend(kept);
        }
    }

    pub fn keep_from_callees(&mut self, space: Space, address: u64, size: u64) {
        if !self.is_settled && space != Space::Frame && !self.is_constant(space, address) {
            let constant = &mut Rc::make_mut(self.choices.get_or_insert_default()).constant;
            for_each_cell(address, size, |index, _| _ = constant.insert((space, index)));
        }
    }

    /// Whether a cell that callees leave alone was written, beside its invariant bytes.
    #[cfg(test)]
    pub fn writes_kept_cell(&self) -> bool {
        let is_kept =
            |cell: &Cell| self.choices.iter().any(|choices| choices.constant.contains(&(cell.space, cell.index)));
        self.cells.keys().any(is_kept)
    }

    pub fn note_invariant(&mut self, space: Space, address: u64, size: u64) {
        if self.invariant.last() != Some(&(space, address, size)) {
            self.invariant.push((space, address, size));
            if !self.epochs.is_empty() {
                self.keep_from_callees(space, address, size);
            }
        }
    }

    /// Whether memory that a load called invariant changed at any time in the run.
    pub fn invariant_changed(&self) -> bool {
        let mut changed = false;
        for &(space, address, size) in &self.invariant {
            for_each_cell(address, size, |index, read| {
                let cell = self.cell(space, index);
                changed |= cell.epoch > 0 || self.cells.get(&cell).is_some_and(|written| written.mask & read != 0);
            });
        }
        changed
    }

    /// The indices of the frame's cells that overlap `bytes` and were written, in ascending order.
    pub fn written_in_frame(&self, bytes: Range<u64>) -> Vec<u64> {
        let indices = bytes.start / 8..bytes.end.div_ceil(8);
        if indices.end - indices.start <= self.cells.len() as u64 {
            return indices.filter(|&index| self.cells.contains_key(&self.cell(Space::Frame, index))).collect();
        }
        let inside = self.cells.keys().filter(|cell| cell.space == Space::Frame && indices.contains(&cell.index));
        let mut inside: Vec<_> = inside.map(|cell| cell.index).collect();
        inside.sort_unstable();
        inside
    }

    /// The first cell of the frame within `bytes` that any lane wrote.
    pub fn first_written(&self, bytes: Range<u64>) -> Option<Cell> {
        let is_inside = |cell: &Cell| cell.space == Space::Frame && bytes.contains(&cell.address());
        self.cells.keys().copied().filter(is_inside).min()
    }

    /// The cells written outside the frame, in no order, each with the bits that were written.
    pub fn observable(&self) -> impl Iterator<Item = (Cell, u64)> {
        self.cells.iter().filter(|(cell, _)| cell.space != Space::Frame).map(|(&cell, written)| (cell, written.mask))
    }

    /// The cells outside the frame, in no order, that either memory wrote and in which `other` contradicts this one.
    pub fn contradicted_by(&self, other: &Memory) -> Vec<Cell> {
        let (mut cells, mut in_both) = (Vec::new(), 0);
        for (&cell, ours) in self.cells.iter().filter(|(cell, _)| cell.space != Space::Frame) {
            let theirs = other.cells.get(&cell);
            in_both += usize::from(theirs.is_some());
            if ours.value.is_contradicted_by(theirs.map_or_else(|| other.background(cell), |theirs| theirs.value)) {
                cells.push(cell);
            }
        }
        if other.observable().count() > in_both {
            let only_theirs = other.observable().map(|(cell, _)| cell).filter(|cell| !self.cells.contains_key(cell));
            cells.extend(only_theirs.filter(|&cell| self.get(cell).is_contradicted_by(other.get(cell))));
        }
        cells
    }

    /// Makes each dword undefined that `other` contradicts. Fails if the two wrote different bytes.
    pub fn keep_common(&mut self, other: &Memory) -> Option<()> {
        (self.observable().count() == other.observable().count()).then_some(())?;
        for (cell, ours) in self.cells.iter_mut().filter(|(cell, _)| cell.space != Space::Frame) {
            let theirs = other.cells.get(cell).filter(|theirs| theirs.mask == ours.mask)?;
            let differing = (ours.value.bits ^ theirs.value.bits) & !ours.value.undef;
            for dword in [low_bits(32), !low_bits(32)].into_iter().filter(|dword| differing & dword != 0) {
                ours.value.undef |= dword & ours.mask;
            }
        }
        Some(())
    }

    /// A number that grows as a run touches more memory.
    pub fn progress(&self) -> u64 {
        (self.cells.len() + self.epochs.len()) as u64
    }

    pub fn fingerprint(&self) -> u64 {
        let hash = |(cell, written): (&Cell, &Written)| mix(mix(cell.index, cell.space as u64), written.value.bits);
        self.cells.iter().map(hash).fold(0, u64::wrapping_add)
    }
}
