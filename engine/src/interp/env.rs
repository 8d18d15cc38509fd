//! All of the machine but its registers: the start state, memory, the frame, and the record of what a run did.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::Accesses;
use super::backend::Platform;
use super::behaviour::Behaviour;
use super::escapes::{Escapes, Handover};
use super::fast_math::FUSIBLE;
use super::frame::Frame;
use super::generic::Selection;
use super::inputs::{Inputs, Wanted};
use super::memory::{Cell, Memory};
use super::start::{Start, mix};
use super::stop::Stop;
use super::uninterpreted::Guesses;
use crate::mir::{Inst, InstData, MiFlags, Operand, RegOperand};
use crate::semantics::Word;
use crate::target::PhysReg;

/// The reference must keep its contract. The candidate just runs on its concrete bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Reference,
    Candidate,
}

/// What the reference's run learns about the world, so that the candidate's run meets the same one.
#[derive(Clone, Default)]
pub(super) struct Script {
    /// One for each call, and for each other instruction that may reach any memory.
    pub handovers: Vec<Handover>,
    /// For each read-modify-write, whether other threads run before it.
    pub synchronizing: Vec<bool>,
    pub ending: Ending,
    /// The registers that the reference's return reads. `None` if it ends otherwise, as in a tail call.
    pub results: Option<Vec<RegOperand>>,
    /// On a scalar processor, the pages outside the frame that the reference touched.
    pub pages: FxHashSet<u64>,
    /// The registers that the reference left changed, which the candidate may therefore change too.
    /// `None` if the candidate need not restore any.
    pub unrestored: Option<Vec<PhysReg>>,
    /// The stack pointer, if the reference moves it to allocate objects.
    pub allocator: Option<PhysReg>,
    /// Whether the reference, whose frame is not lowered, leaves the stack pointer moved although it allocates nothing.
    pub strays_from_frame: bool,
    /// Whether the reference returned without writing to its caller's frame.
    pub keeps_callers_frame: bool,
    pub first_faults: Vec<FirstFault>,
    /// How many bytes the reference stored to undefined addresses, or loaded from them as volatile.
    pub blind_bytes: Option<u64>,
    /// What suits the volatile loads among those, by how many such bytes came before.
    pub blind_loads: FxHashMap<u64, Wanted>,
    /// For each barrier and atomic write of a wave, which stores a fence has released before it.
    pub released: Vec<Released>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    Returns,
    /// The last block has no terminator, as is usual in tests.
    FallsOff,
    /// The last of the handovers is a call that does not return.
    InCall,
    /// A shader leaves these results for code that is appended to it, so its return may become the end of the last block.
    InEpilog(Vec<RegOperand>),
}

/// The earlier stores that other waves may rely on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Released {
    #[default]
    Nothing,
    Lds,
    /// Global memory too, but only to the waves of the same work-group.
    AllToGroup,
    All,
}

/// An executed load that the hardware may cut short.
#[derive(Clone, Copy)]
pub(super) struct FirstFault {
    pub address: u64,
    pub length: usize,
    pub is_length_used: bool,
}

/// A register that the caller relies on, and that the function changed.
#[derive(Clone, Copy)]
pub(super) struct Unrestored {
    pub reg: PhysReg,
    pub lane: Option<u16>,
    pub at_entry: Word,
    pub at_exit: Word,
}

pub(super) struct Env {
    pub start: Start,
    pub role: Role,
    /// Whether this run writes the script. The reference in another layout follows it, as the candidate does.
    pub is_leading: bool,
    pub platform: Platform,
    /// Present if the reference has generic instructions.
    pub selection: Option<Selection>,
    pub memory: Memory,
    pub frame: Frame,
    /// What each symbol operand is relocated to.
    pub symbols: FxHashMap<Operand, u64>,
    /// The instructions that no pass can fuse or reassociate, whatever their flags say.
    pub isolated: FxHashSet<Inst>,
    /// Of the reference, for both functions.
    pub inputs: Rc<Inputs>,
    pub script: Rc<Script>,
    pub behaviour: Behaviour,
    pub accesses: Accesses,
    pub escapes: Escapes,
    pub guesses: Guesses,
    pub unrestored: Vec<Unrestored>,
    /// A part of the caller's frame that only the candidate wrote.
    pub overwritten: Option<Cell>,
    /// The instructions executed, and other work in the same unit.
    pub steps: u64,
    pub garbage_drawn: u64,
    /// How many probes have defined registers.
    pub probes: u64,
}

impl Env {
    /// Prepares for another run, keeping the buffers.
    pub fn reset(&mut self, start: Start) {
        self.memory.reset(start);
        self.frame.reset();
        self.behaviour.clear();
        self.accesses.reset();
        self.escapes.reset();
        self.guesses.reset();
        self.unrestored.clear();
        self.overwritten = None;
        (self.start, self.steps, self.garbage_drawn, self.probes) = (start, 0, 0, 0);
    }

    pub fn is_reference(&self) -> bool {
        self.role == Role::Reference
    }

    /// For the reference only.
    pub fn script_mut(&mut self) -> &mut Script {
        Rc::make_mut(&mut self.script)
    }

    /// 64 undefined bits: all ones, random, zeros and random in the first four states.
    /// Only for where the ISA or LLVM really leaves freedom.
    pub fn garbage(&mut self) -> Word {
        self.garbage_drawn += 1;
        Word::undefined(match self.start.index % 4 {
            0 => u64::MAX,
            2 => 0,
            _ => mix(!self.start.seed, self.garbage_drawn << 1 | self.role as u64),
        })
    }

    /// Discards the start state if this is the reference and `holds` is false.
    #[inline]
    pub fn assume(&self, holds: bool, otherwise: &'static str) -> Result<(), Stop> {
        if holds || self.role == Role::Candidate { Ok(()) } else { Err(Stop::Undefined(otherwise)) }
    }

    /// The concrete bits of a value that the reference must have defined: a condition, an address, a length.
    #[inline]
    pub fn decide(&self, value: Word, otherwise: &'static str) -> Result<u64, Stop> {
        self.assume(value.is_defined(), otherwise).map(|()| value.bits)
    }

    /// The flags of an instruction that a pass can act on.
    #[inline]
    pub fn flags(&self, inst: Inst, data: &InstData) -> MiFlags {
        if data.flags.intersects(FUSIBLE) && self.isolated.contains(&inst) { data.flags - FUSIBLE } else { data.flags }
    }

    /// The value of an immediate, a frame index or a symbol.
    #[inline]
    pub fn constant(&self, operand: &Operand) -> Option<u64> {
        match *operand {
            Operand::Imm(value) => Some(value as u64),
            Operand::Frame(object) => self.frame.address(object),
            _ => self.symbols.get(operand).copied(),
        }
    }
}
