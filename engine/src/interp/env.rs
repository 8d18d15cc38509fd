//! What surrounds a running function: its start state, memory, and the record of what it did.

use std::borrow::Cow;

use super::behaviour::{Behaviour, EventKind};
use super::memory::{Memory, Space};
use crate::isa::Word;
use crate::mir::{Inst, MemFlags, MemOperand};

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum Stop {
    /// Our failure: an opcode or operand without a model. Never a finding.
    #[error("not modelled: {0}")]
    Unmodelled(Cow<'static, str>),
    /// Our failure too.
    #[error("step limit spent")]
    StepLimit,
    /// The reference broke its contract on this start state, which is therefore discarded.
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    /// The hardware would fault.
    #[error("trap: {0}")]
    Trap(&'static str),
    #[error("endless loop: a state repeats")]
    Loops,
    /// The input ran from a start state, and the output could not be run from it.
    #[error("in the output: {0}")]
    Output(Box<Stop>),
}

/// The reference must keep its contract. The candidate just runs on its concrete bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Reference,
    Candidate,
}

/// Hashes two numbers into one. It defines every seed-derived value, so stored witnesses depend on it.
pub(super) fn mix(a: u64, b: u64) -> u64 {
    let fold = |x: u64, y: u64| {
        let product = u128::from(x) * u128::from(y);
        (product >> 64) as u64 ^ product as u64
    };
    fold(fold(a ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15) ^ b, 0xd134_2543_de82_ef95)
}

/// One start state. All that a function can read is a function of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub seed: u64,
    /// Counts the states of one comparison, so that the first few can be of different kinds.
    pub index: u32,
    pub vlen: u32,
}

impl Start {
    pub fn new(settings: &super::Settings, index: u32) -> Start {
        Start { seed: mix(settings.seed, index.into()), index, vlen: settings.vlen }
    }

    /// Uniform bits for `key`.
    pub fn random(&self, key: u64) -> u64 {
        mix(self.seed, key)
    }

    /// A value of `width` bits for `key`: a small count, a boundary value, or uniform bits.
    pub fn value(&self, key: u64, width: u32) -> u64 {
        let (choice, bits) = (self.random(!key), self.random(key));
        let value = match choice % 8 {
            0..=2 => bits % 9,
            3 => bits % 70,
            4 => {
                let edge = 1u64 << ([8, 16, 32, width][(bits % 4) as usize].min(width) - 1);
                [edge, edge - 1, edge.wrapping_neg(), edge << 1, (edge << 1).wrapping_sub(1), u64::MAX]
                    [(bits >> 8) as usize % 6]
            }
            _ => bits,
        };
        value & crate::isa::low_bits(width)
    }
}

pub(super) struct Env {
    pub start: Start,
    pub role: Role,
    pub memory: Memory,
    pub behaviour: Behaviour,
    garbage_drawn: u64,
    calls: u64,
    /// Whether the reference ended by falling off its last block.
    pub may_fall_off: bool,
}

impl Env {
    pub fn new(role: Role, start: Start) -> Env {
        Env {
            start,
            role,
            memory: Memory::new(start),
            behaviour: Behaviour::default(),
            garbage_drawn: 0,
            calls: 0,
            may_fall_off: false,
        }
    }

    /// Prepares for another run, keeping the buffers.
    pub fn reset(&mut self, start: Start) {
        self.memory.reset(start);
        self.behaviour.clear();
        self.may_fall_off = false;
        (self.start, self.garbage_drawn, self.calls) = (start, 0, 0);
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
    pub fn assume(&self, holds: bool, otherwise: &'static str) -> Result<(), Stop> {
        if holds || self.role == Role::Candidate { Ok(()) } else { Err(Stop::Undefined(otherwise)) }
    }

    /// The concrete bits of a value that the reference must have defined: a condition, an address, a length.
    pub fn decide(&self, value: Word, otherwise: &'static str) -> Result<u64, Stop> {
        self.assume(value.is_defined(), otherwise).map(|()| value.bits)
    }

    /// Holds an access of `size` bytes to what its memory operands promise.
    pub fn check_access(&mut self, promises: &[MemOperand], space: Space, address: u64, size: u64) -> Result<(), Stop> {
        if self.role == Role::Candidate {
            return Ok(());
        }
        // Several operands describe several pieces, of which only one is at `address`.
        let alignment = promises.iter().map(MemOperand::alignment).min().unwrap_or(1);
        self.assume(address.is_multiple_of(alignment), "an access is less aligned than its memory operand says")?;
        if promises.iter().any(|promise| promise.flags.intersects(MemFlags::INVARIANT | MemFlags::CONSTANT_SOURCE)) {
            self.memory.note_invariant(space, address, size);
        }
        Ok(())
    }

    /// Starts the record of a call, whose arguments the caller then observes. In half of the start
    /// states the callee rewrites all memory outside the frame. Returns a key for its results.
    pub fn call(&mut self, inst: Inst, callee: u64) -> u64 {
        self.behaviour.begin(EventKind::Call(callee), inst);
        self.calls += 1;
        if self.start.index % 2 == 1 {
            self.memory.hand_to_callee();
        }
        mix(self.calls, 0xca11)
    }
}
