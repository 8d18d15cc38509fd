//! Loads and stores: which memory they reach, and what the volatile ones let be seen.

use super::Step;
use super::frame::{is_stack_address, layout_independent};
use super::inputs::Inputs;
use super::registers::SP;
use super::symbols::CONSTANT_POOL;
use crate::interp::behaviour::{EventKind, Slot, What};
use crate::interp::env::{Role, Stop};
use crate::interp::memory::Space;
use crate::isa::Word;
use crate::mir::{Function, InstData, MemFlags};
use crate::target::InstFlags;

/// How a function's instructions are marked volatile.
#[derive(Clone, Copy, Default)]
pub(super) struct Volatility {
    marked: usize,
    /// How many accesses have no memory operand.
    bare: usize,
    /// Merging the tails of blocks can fold a volatile access into one that was bare already.
    blocks: usize,
    /// Whether one instruction stands for both a volatile and a plain access.
    merged: bool,
}

impl Volatility {
    pub fn of(function: &Function) -> Volatility {
        let mut marked = function.all_insts().map(|inst| &function[inst]).filter(|inst| is_volatile(inst));
        let accesses =
            function.all_insts().filter(|&inst| function.desc(inst).is(InstFlags::MAY_LOAD | InstFlags::MAY_STORE));
        let bare = accesses.filter(|&inst| function[inst].memory.is_empty()).count();
        Volatility {
            marked: marked.clone().count(),
            bare,
            blocks: function.blocks().len(),
            merged: marked.any(is_merged),
        }
    }
}

fn is_volatile(inst: &InstData) -> bool {
    inst.memory.iter().any(|operand| operand.flags.contains(MemFlags::VOLATILE))
}

fn is_merged(inst: &InstData) -> bool {
    is_volatile(inst) && inst.memory.iter().any(|operand| !operand.flags.contains(MemFlags::VOLATILE))
}

/// A fault-only-first load that was executed.
#[derive(Clone, Copy)]
pub(super) struct FirstFault {
    pub address: u64,
    pub vl: usize,
    pub vl_is_used: bool,
}

pub(super) struct Accesses {
    volatility: Volatility,
    /// The address and size of each piece of the current instruction's volatile access, and what it stores.
    pieces: Vec<(u64, u32, Option<Word>)>,
    first_faults: usize,
    /// The address and size of every access outside the stack.
    #[cfg(test)]
    pub touched: Vec<(u64, u32)>,
}

impl Accesses {
    pub fn of(function: &Function) -> Accesses {
        Accesses {
            volatility: Volatility::of(function),
            pieces: Vec::new(),
            first_faults: 0,
            #[cfg(test)]
            touched: Vec::new(),
        }
    }

    pub fn reset(&mut self, inputs: &Inputs, role: Role) {
        self.pieces.clear();
        self.first_faults = 0;
        #[cfg(test)]
        self.touched.clear();
        if role == Role::Reference {
            inputs.first_faults.borrow_mut().clear();
        }
    }
}

fn space_of(address: u64) -> Space {
    if is_stack_address(address) { Space::Frame } else { Space::Global }
}

impl Step<'_> {
    pub(super) fn is_volatile(&self) -> bool {
        is_volatile(self.data)
    }

    /// The address of an access of `size` bytes, held to what its memory operands promise.
    pub(super) fn aim(&mut self, address: Word, size: u64) -> Result<u64, Stop> {
        let address = self.env.decide(address, "an address is undefined")?;
        self.env.check_access(&self.data.memory, space_of(address), address, size)?;
        // Merging two accesses may widen or drop the mark. Both are cautious, not wrong.
        let (before, now) = (self.inputs.volatility, self.accesses.volatility);
        let lost_its_mark = self.data.memory.is_empty()
            && now.marked < before.marked
            && (now.bare > before.bare || now.blocks != before.blocks);
        if lost_its_mark || (!before.merged && is_merged(self.data)) {
            return Err(Stop::Unmodelled("an access that may or may not be volatile".into()));
        }
        Ok(address)
    }

    fn touch(&mut self, address: u64, size: u32, stored: Option<Word>) -> Result<Space, Stop> {
        let space = space_of(address);
        if space == Space::Frame {
            self.env.assume(self.frame.permits(address, size), "an access misses its stack object")?;
            if self.frame.lowered && address < self.regs.scalars[SP].bits {
                return Err(Stop::Trap("an access is below the stack pointer"));
            }
        }
        #[cfg(test)]
        self.accesses.touched.extend((space == Space::Global).then_some((address, size)));
        if self.is_volatile() {
            self.accesses.pieces.push((address, size, stored));
        }
        Ok(space)
    }

    /// Reads 1 to 8 bytes.
    pub(super) fn load(&mut self, address: u64, size: u32) -> Result<Word, Stop> {
        let space = self.touch(address, size, None)?;
        if CONSTANT_POOL.contains(&address) {
            let byte = |offset| self.env.start.random(address + u64::from(offset)) as u8;
            return Ok(Word::known(u64::from_le_bytes([0u8, 1, 2, 3, 4, 5, 6, 7].map(byte))).zero_extend(8 * size));
        }
        Ok(self.env.memory.load(space, address, size))
    }

    /// Writes the low 1 to 8 bytes of `value`.
    pub(super) fn store(&mut self, address: u64, size: u32, value: Word) -> Result<(), Stop> {
        let seen = layout_independent(value);
        let space = self.touch(address, size, Some(seen))?;
        self.env.memory.store(space, address, size, if space == Space::Frame && size == 8 { value } else { seen });
        Ok(())
    }

    /// Makes one event of the instruction's volatile pieces, the same however the bytes were divided.
    pub(super) fn record_volatile(&mut self) {
        let (pieces, behaviour) = (&mut self.accesses.pieces, &mut self.env.behaviour);
        let Some(&(_, _, stored)) = pieces.first() else { return };
        behaviour.begin(if stored.is_some() { EventKind::VolatileStore } else { EventKind::VolatileLoad }, self.inst);
        behaviour.observe(What::Size, Word::known(pieces.iter().map(|piece| u64::from(piece.1)).sum()));
        let runs = pieces.chunk_by(|a, b| a.0.wrapping_add(a.1.into()) == b.0);
        for (part, run) in (0..=u16::MAX).zip(runs) {
            behaviour
                .observe(Slot { what: What::Address, part, lane: None }, layout_independent(Word::known(run[0].0)));
        }
        let bytes_of = |(_, size, stored): (u64, u32, Option<Word>)| {
            (0..size).filter_map(move |at| Some(stored?.rearranged(|bits| bits >> (8 * at) & 0xff)))
        };
        let mut bytes = pieces.drain(..).flat_map(bytes_of);
        for part in 0..=u16::MAX {
            let placed = (0..8).zip(bytes.by_ref()).map(|(at, byte)| byte.rearranged(|bits| bits << (8 * at)));
            let Some(word) = placed.reduce(|a, b| a | b) else { break };
            behaviour.observe(Slot { what: What::Data, part, lane: None }, word);
        }
    }

    /// Whether a pass may shorten a fault-only-first load whose `vl` is used is disputed, so such a run decides nothing.
    pub(super) fn note_first_fault(&mut self, load: FirstFault) -> Result<(), Stop> {
        let mut expected = self.inputs.first_faults.borrow_mut();
        if self.env.role == Role::Reference {
            expected.push(load);
            return Ok(());
        }
        let counterpart = expected.get(self.accesses.first_faults);
        self.accesses.first_faults += 1;
        let is_same = |other: &FirstFault| other.vl == load.vl && other.address == load.address;
        let is_longer = |other: &FirstFault| other.vl_is_used && other.vl > load.vl && other.address == load.address;
        if !counterpart.is_some_and(is_same) && expected.iter().any(is_longer) {
            return Err(Stop::Unmodelled("a shortened fault-only-first load".into()));
        }
        Ok(())
    }
}
