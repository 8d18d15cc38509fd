//! Loads and stores: the promises that they are held to, and what the volatile and the atomic ones let be seen.
//!
//! A backend calls [`Env::begin_access`], then [`Env::aim`] and [`Env::load`] or [`Env::store`] for each
//! lane or element, and then [`Env::end_access`].

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::atomics::Order;
use super::behaviour::{EventKind, Slot, What};
use super::env::{Env, Role};
use super::inputs::Wanted;
use super::memory::{LANE_SHIFT, Space};
use super::start::mix;
use super::stop::Stop;
use crate::mir::{Inst, InstData, MemFlags, MemOperand, Text};
use crate::semantics::Word;

/// AMDGPU's constant address spaces, which LLVM takes to be invariant.
pub(super) const CONSTANT_SPACES: [u32; 2] = [4, 6];

const PAGE: u64 = 4096;

/// The lane that stands for all of them in the frame.
const WHOLE_WAVE: u16 = 64;

/// An address, and the lane that uses it unless the processor does so once for all lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub space: Space,
    pub lane: Option<u16>,
    pub address: u64,
}

impl Location {
    pub fn in_frame(lane: Option<u16>, address: u64) -> Location {
        Location { space: Space::Frame, lane, address }
    }

    pub fn plus(self, offset: u64) -> Location {
        Location { address: self.address.wrapping_add(offset), ..self }
    }

    /// The address in [`Memory`](super::memory::Memory).
    #[inline]
    pub fn key(self) -> u64 {
        match self.space {
            Space::Global | Space::Local => self.address,
            Space::Frame | Space::Private => u64::from(self.lane.unwrap_or(WHOLE_WAVE)) << LANE_SHIFT | self.address,
        }
    }
}

/// What the memory operands of an instruction say about it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Volatility {
    #[default]
    Plain,
    /// Merging instructions may drop their memory operands, or keep those of both. LLVM then assumes the worst.
    Unknown,
    /// Or atomic.
    Volatile,
}

/// Up to eight bytes that were loaded or stored.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub inst: Option<Inst>,
    pub at: Location,
    pub size: u32,
    pub stored: Option<Word>,
}

#[derive(Default)]
pub(super) struct Accesses {
    /// Whether either function has a volatile or an atomic access.
    any_volatile: bool,
    /// Whether only the atomic ones count.
    ignores_volatile: bool,
    atomics: FxHashMap<Text, Order>,
    /// The instructions whose memory no callee touches.
    exclusive: FxHashSet<Inst>,
    /// How many read-modify-writes have run.
    pub updates: usize,
    /// These six describe the current instruction.
    inst: Option<Inst>,
    /// `None` unless it is atomic.
    pub order: Option<Order>,
    volatility: Volatility,
    alignment: u64,
    is_invariant: bool,
    is_dereferenceable: bool,
    pieces: Vec<Touch>,
    /// If asked for, all that the run touched outside the frame.
    pub log: Option<Vec<Touch>>,
    pub bytes_stored: u64,
}

impl Accesses {
    pub fn new(any_volatile: bool, ignores_volatile: bool, atomics: FxHashMap<Text, Order>) -> Accesses {
        Accesses { any_volatile, ignores_volatile, atomics, ..Accesses::default() }
    }

    pub fn with_exclusive(self, exclusive: FxHashSet<Inst>) -> Accesses {
        Accesses { exclusive, ..self }
    }

    pub fn reset(&mut self) {
        self.pieces.clear();
        self.log.iter_mut().for_each(Vec::clear);
        (self.bytes_stored, self.updates) = (0, 0);
    }

    /// For an instruction whose opcode makes it atomic, whatever its memory operands say.
    pub fn make_atomic(&mut self, order: Order) {
        (self.volatility, self.order) = (Volatility::Volatile, Some(order));
    }

    pub fn is_volatile(&self) -> bool {
        self.volatility == Volatility::Volatile
    }
}

/// The lanes of `mask`. Where `has_lanes` is false, the one lane has no number.
pub(super) fn lanes_of(mask: u64, has_lanes: bool) -> impl Iterator<Item = Option<u16>> {
    (0..64).filter(move |lane| mask >> lane & 1 != 0).map(move |lane| has_lanes.then_some(lane))
}

impl Env {
    pub fn begin_access(&mut self, inst: Inst, data: &InstData) {
        let (accesses, promises) = (&mut self.accesses, &data.memory);
        let order = |promise: &MemOperand| accesses.atomics.get(&promise.atomic?).copied();
        let is_marked = |promise: &&MemOperand| {
            (promise.flags.contains(MemFlags::VOLATILE) && !accesses.ignores_volatile) || order(promise).is_some()
        };
        let marked = promises.iter().filter(is_marked).count();
        accesses.order = promises.iter().filter_map(order).reduce(Order::union);
        accesses.inst = Some(inst);
        accesses.volatility = match marked {
            _ if !accesses.any_volatile => Volatility::Plain,
            0 if !promises.is_empty() => Volatility::Plain,
            1.. if marked == promises.len() => Volatility::Volatile,
            _ => Volatility::Unknown,
        };
        // Several operands describe several pieces, of which only one is at the address.
        accesses.alignment = promises.iter().map(MemOperand::alignment).min().unwrap_or(1);
        let is_invariant = |promise: &MemOperand| {
            promise.flags.intersects(MemFlags::INVARIANT | MemFlags::CONSTANT_SOURCE)
                || promise.address_space.is_some_and(|space| CONSTANT_SPACES.contains(&space))
        };
        accesses.is_invariant = !promises.is_empty() && promises.iter().all(is_invariant);
        accesses.is_dereferenceable = promises.iter().any(|promise| promise.flags.contains(MemFlags::DEREFERENCEABLE));
    }

    /// Holds an access of `size` bytes to what its memory operands promise, since passes rely on that.
    #[inline]
    pub fn aim(&mut self, at: Location, size: u64) -> Result<(), Stop> {
        if self.is_reference() {
            let is_aligned = at.address & (self.accesses.alignment - 1) == 0;
            self.assume(is_aligned, "an access is less aligned than its memory operand says")?;
            if self.accesses.is_invariant {
                self.memory.note_invariant(at.space, at.key(), size);
            } else if self.accesses.inst.is_some_and(|inst| self.accesses.exclusive.contains(&inst)) {
                self.memory.keep_from_callees(at.space, at.key(), size);
            }
        }
        Ok(())
    }

    /// Lets the reference find a value that suits its use in `size` bytes that nothing has written.
    #[inline]
    pub fn suit(&mut self, at: Location, size: u32, wanted: Wanted) {
        if self.is_reference() && !wanted.uses.is_empty() {
            let key = mix(at.key(), self.escapes.count());
            if let Some(bits) = self.inputs.in_memory(wanted, &self.start, key, 8 * size) {
                self.memory.choose(at.space, at.key(), size, bits);
            }
        }
    }

    #[inline]
    fn touch(&mut self, at: Location, size: u32, stored: Option<Word>) -> Result<(), Stop> {
        let touch = Touch { inst: self.accesses.inst, at, size, stored };
        if at.space == Space::Frame {
            // What lies around an object is up to frame lowering.
            self.assume(!self.is_reference() || self.frame.permits(at, size), "an access misses its stack object")?;
        } else if let Some(log) = &mut self.accesses.log {
            log.push(touch);
        }
        if self.is_leading && at.space == Space::Global && !self.platform.has_lanes {
            for page in [at.address, at.address.wrapping_add(u64::from(size) - 1)].map(|address| address / PAGE) {
                if !self.script.pages.contains(&page) {
                    self.script_mut().pages.insert(page);
                }
            }
        }
        if self.accesses.volatility != Volatility::Plain {
            self.accesses.pieces.push(touch);
        }
        Ok(())
    }

    /// Whether nothing shows that the page of a load exists.
    #[inline]
    fn may_fault(&self, at: Location) -> bool {
        let is_symbol = || (self.platform.symbols..self.platform.symbols + (1 << 30)).contains(&at.address);
        self.start.looks_for_faults()
            && at.space == Space::Global
            && !self.platform.has_lanes
            && !self.accesses.is_dereferenceable
            && !is_symbol()
            && !self.script.pages.contains(&(at.address / PAGE))
    }

    /// Reads 1 to 8 bytes.
    #[inline]
    pub fn load(&mut self, at: Location, size: u32) -> Result<Word, Stop> {
        self.touch(at, size, None)?;
        if self.role == Role::Candidate && self.may_fault(at) {
            return Err(Stop::Trap("a load reads a page that the input does not touch"));
        }
        Ok(self.memory.load(at.space, at.key(), size))
    }

    /// Writes the low 1 to 8 bytes of `value`.
    #[inline]
    pub fn store(&mut self, at: Location, size: u32, value: Word) -> Result<(), Stop> {
        let seen = self.frame.without_addresses(value);
        self.touch(at, size, Some(seen))?;
        if self.is_reference() {
            self.assume(!self.memory.is_constant(at.space, at.address), "a constant is written")?;
            if self.frame.may_hold_address(value) {
                self.note_stored_addresses(at, size, value);
            }
        }
        let keeps_address = at.space == Space::Frame && 8 * size >= self.platform.stack_bits;
        self.accesses.bytes_stored += if at.space == Space::Frame { 0 } else { size.into() };
        self.memory.store(at.space, at.key(), size, if keeps_address { value } else { seen }, self.accesses.inst);
        Ok(())
    }

    /// Makes one event of a volatile or atomic load and one of such a store, the same however its bytes were divided.
    /// `active` is the lanes that it was executed for, where there are lanes.
    #[inline]
    pub fn end_access(&mut self, active: Option<u64>) {
        if !self.accesses.pieces.is_empty() {
            // Passes may or may not skip code that no lane entered.
            let mut pieces = std::mem::take(&mut self.accesses.pieces);
            if active != Some(0) {
                pieces.sort_by_key(|piece| (piece.stored.is_some(), piece.at.lane));
                for pieces in pieces.chunk_by(|a, b| a.stored.is_some() == b.stored.is_some()) {
                    self.record_volatile(pieces, active);
                }
            }
            pieces.clear();
            self.accesses.pieces = pieces;
        }
    }

    fn record_volatile(&mut self, pieces: &[Touch], active: Option<u64>) {
        let (Accesses { inst, volatility, order, .. }, behaviour) = (&self.accesses, &mut self.behaviour);
        let is_store = pieces[0].stored.is_some();
        behaviour.begin(if is_store { EventKind::VolatileStore } else { EventKind::VolatileLoad }, *inst);
        if *volatility == Volatility::Unknown {
            behaviour.make_optional();
        }
        active.into_iter().for_each(|active| behaviour.observe(What::Exec, Word::known(active)));
        for pieces in pieces.chunk_by(|a, b| a.at.lane == b.at.lane) {
            let slot = |what, part| Slot { what, part, lane: pieces[0].at.lane };
            behaviour.observe(slot(What::Size, 0), Word::known(pieces.iter().map(|piece| u64::from(piece.size)).sum()));
            for (part, run) in (0..).zip(pieces.chunk_by(|a, b| a.at.plus(a.size.into()) == b.at)) {
                // Where an object lies in the frame is up to the passes.
                let address = Word::known_unless(run[0].at.address, run[0].at.space == Space::Frame);
                behaviour.observe(slot(What::Address, part), address);
            }
            let bytes_of = |&Touch { size, stored, .. }: &Touch| {
                (0..size).filter_map(move |at| Some(stored?.rearranged(|bits| bits >> (8 * at) & 0xff)))
            };
            let mut bytes = pieces.iter().flat_map(bytes_of);
            for part in 0.. {
                let placed = (0..8).zip(bytes.by_ref()).map(|(at, byte)| byte.rearranged(|bits| bits << (8 * at)));
                let Some(word) = placed.reduce(|a, b| a | b) else { break };
                behaviour.observe(slot(What::Data, part), word);
            }
        }
        match (volatility, order) {
            (Volatility::Unknown, _) => behaviour.observe(What::Ordering, Word::undefined(u64::MAX)),
            (_, Some(order)) => behaviour.observe(What::Ordering, order.of_half(is_store).at_least()),
            (_, None) => {}
        }
    }

    /// The parts of `size` bytes of the frame that lie in written cells: each offset and size.
    pub fn written_parts(&self, base: Location, size: u64) -> impl Iterator<Item = (u64, u32)> + use<> {
        let (start, end) = (base.key(), base.key() + size);
        self.memory.written_in_frame(start..end).into_iter().filter_map(move |index| {
            let (from, to) = (start.max(8 * index), end.min(8 * index + 8));
            (from < to).then(|| (from - start, (to - from) as u32))
        })
    }

    /// Makes these bytes of the frame undefined, in the `active` lanes.
    pub fn forget(&mut self, bytes: Range<u64>, active: u64) {
        for lane in lanes_of(active, self.platform.has_lanes) {
            let base = Location::in_frame(lane, bytes.start);
            for (offset, size) in self.written_parts(base, bytes.end - bytes.start) {
                let key = base.plus(offset).key();
                let stale = Word::undefined(self.memory.load(Space::Frame, key, size).bits);
                self.memory.store(Space::Frame, key, size, stale, None);
            }
        }
    }
}
