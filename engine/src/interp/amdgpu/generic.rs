//! How the machine reaches generic registers and memory in a wave.

use super::Wave;
use super::registers::{File, Loc};
use super::transfer::{self, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::interp::access::Location;
use crate::interp::env::Env;
use crate::isa::amdgpu::Segment;
use crate::mir::{RegFlags, RegOperand};
use crate::semantics::{Bits, Word};

impl Wave<'_> {
    /// Whether the register has one bit for each lane.
    pub(super) fn is_generic_mask(&self, reg: RegOperand, loc: Loc) -> bool {
        loc.file == File::Boolean || reg.reg.virt().is_some_and(|reg| self.program.masks.contains(&reg))
    }

    pub(super) fn get_generic(&self, reg: RegOperand, width: u32, lane: usize, env: &mut Env) -> Option<Bits> {
        let (loc, registers) = (self.program.loc(self.state.isa, &reg)?, &self.state.registers);
        if reg.has(RegFlags::UNDEF) {
            return Some(Bits::repeat(width, env.garbage()));
        }
        if self.is_generic_mask(reg, loc) {
            return Some(Bits::new(width, registers.scalar(loc).rearranged(|mask| mask >> lane & 1)));
        }
        let mut value = Bits::new(width, registers.lane(loc.part(0, 64), lane));
        loc.pieces(64).skip(1).for_each(|(from, piece)| value.set_field(from, 64, registers.lane(piece, lane)));
        Some(value)
    }

    pub(super) fn put_generic(&mut self, reg: RegOperand, value: &Bits, lane: usize, env: &mut Env) -> Option<()> {
        let loc = self.program.loc(self.state.isa, &reg)?;
        let (is_mask, registers) = (self.is_generic_mask(reg, loc), &mut self.state.registers);
        if is_mask {
            let mask = Word::known(1 << lane).select(value.low().sign_extend(1), registers.scalar(loc));
            // A compare clears the other lanes, but nothing generic may rely on that.
            let others = if loc.file == File::Boolean { 0 } else { !self.state.active.mask };
            registers.set_scalar(loc, Word { bits: mask.bits & !others, undef: mask.undef | others });
            return Some(());
        }
        let padded = (value.width() < loc.bits).then(|| value.resized(loc.bits, env.garbage()));
        for (from, dword) in loc.pieces(32) {
            let value = padded.as_ref().unwrap_or(value).field(from, 32);
            if loc.file == File::Vector {
                registers.vectors[dword.slot()].set(lane, value)
            } else {
                registers.set_scalar(dword, value)
            }
        }
        Some(())
    }

    pub(super) fn locate_generic(&self, address_space: u32, lane: usize, address: u64) -> Option<Location> {
        let (segment, high) = match address_space {
            0 => (Segment::Flat, 0),
            1 | 4 => (Segment::Global, 0),
            // On gfx6, LLVM takes a pointer into LDS to have 16 bits.
            3 if self.state.isa.generation > 6 || address < 1 << 16 => (Segment::Lds, 0),
            5 => (Segment::Scratch, 0),
            6 => (Segment::Global, u64::from(self.function.info().high_bits_of_32_bit_address) << 32),
            _ => return None,
        };
        Some(transfer::locate(segment, Some(lane as u16), address | high))
    }

    /// Before gfx9 the apertures are in memory, and gfx1250 has one scratch for all lanes.
    pub(super) fn aperture_of(&self, address_space: u32) -> Option<u64> {
        match address_space {
            _ if self.state.isa.generation < 9 => None,
            3 => Some(SHARED_APERTURE),
            5 if !self.state.isa.is_gfx1250 => Some(PRIVATE_APERTURE),
            _ => None,
        }
    }
}
