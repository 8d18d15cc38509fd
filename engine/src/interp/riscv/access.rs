//! Loads and stores: which memory an address reaches.

use super::Step;
use super::registers::SP;
use crate::interp::access::Location;
use crate::interp::env::{Env, FirstFault};
use crate::interp::memory::Space;
use crate::interp::stop::Stop;
use crate::semantics::{Word, low_bits};

pub(super) fn locate(address: u64, xlen: u32, env: &Env) -> Location {
    let address = address & low_bits(xlen);
    let space = if env.platform.stack.contains(&address) { Space::Frame } else { Space::Global };
    Location { space, lane: None, address }
}

impl Step<'_> {
    pub(super) fn locate(&self, address: u64) -> Location {
        locate(address, self.regs.architecture.xlen, self.env)
    }

    /// The address of an access of `size` bytes, held to what its memory operands promise.
    pub(super) fn aim(&mut self, address: Word, size: u64) -> Result<u64, Stop> {
        let address = self.env.decide(address.zero_extend(self.regs.architecture.xlen), "an address is undefined")?;
        self.env.begin_access(self.inst, self.data);
        self.env.aim(self.locate(address), size).map(|()| address)
    }

    /// An interrupt may overwrite what is below the stack pointer.
    pub(super) fn reach(&mut self, address: u64) -> Result<Location, Stop> {
        let at = self.locate(address);
        if at.space == Space::Frame && at.address < self.progress.lowest_touched {
            let step = std::mem::replace(&mut self.progress.lowest_touched, at.address) - at.address;
            self.progress.longest_step = self.progress.longest_step.max(step);
        }
        if at.space == Space::Frame && self.env.is_reference() {
            let (sp, outgoing) = (self.regs.scalars[SP].bits, self.progress.call_frame.unwrap_or(0));
            self.env
                .assume(!self.env.frame.is_unclaimed(at.address, sp, outgoing), "an access misses its stack object")?;
        }
        let has_fixed_frame = self.env.frame.has_epilogue || (self.env.is_reference() && !self.env.frame.is_private);
        let is_lost = at.space == Space::Frame && has_fixed_frame && at.address < self.regs.scalars[SP].bits;
        if is_lost { Err(Stop::Trap("an access is below the stack pointer")) } else { Ok(at) }
    }

    /// Reads 1 to 8 bytes.
    pub(super) fn load(&mut self, address: u64, size: u32) -> Result<Word, Stop> {
        self.reach(address).and_then(|at| self.env.load(at, size))
    }

    /// Writes the low 1 to 8 bytes of `value`.
    pub(super) fn store(&mut self, address: u64, size: u32, value: Word) -> Result<(), Stop> {
        self.reach(address).and_then(|at| self.env.store(at, size, value))
    }

    /// Whether a pass may shorten a fault-only-first load whose `vl` is used is disputed, so such a run decides nothing.
    pub(super) fn note_first_fault(&mut self, load: FirstFault) -> Result<(), Stop> {
        if self.env.is_reference() {
            self.env.script_mut().first_faults.push(load);
            return Ok(());
        }
        let expected = &self.env.script.first_faults;
        let counterpart = expected.get(self.progress.first_faults);
        self.progress.first_faults += 1;
        let is_same = |other: &FirstFault| other.length == load.length && other.address == load.address;
        let is_longer =
            |other: &FirstFault| other.is_length_used && other.length > load.length && other.address == load.address;
        if !counterpart.is_some_and(is_same) && expected.iter().any(is_longer) {
            return Err(Stop::Unmodelled("a shortened fault-only-first load".into()));
        }
        Ok(())
    }
}
