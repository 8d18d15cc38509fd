//! Copies between registers of any file and width.

use super::Decoder;
use crate::interp::amdgpu::program::{Action, sub_loc};
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::interp::copies::Copier;
use crate::mir::{Operand, Property, RegOperand};
use crate::target::SubRegIdx;

impl Copier for Decoder<'_> {
    type Place = Loc;
    type Source = Src;
    const GARBAGE: Src = Src::Garbage;

    fn place(&mut self, operand: &RegOperand) -> Option<Loc> {
        self.loc(operand)
    }

    fn part(&self, whole: Loc, sub: SubRegIdx) -> Option<Loc> {
        sub_loc(self.isa, whole, sub)
    }

    fn size(place: Loc) -> u32 {
        place.bits
    }

    fn temporary(&mut self, like: Loc) -> Loc {
        self.allocate(like.file, like.bits)
    }

    fn contents(place: Loc) -> Src {
        Src::Reg(place)
    }

    fn stale(place: Loc) -> Src {
        Src::Stale(place)
    }

    fn source(&mut self, operand: &Operand) -> Option<Src> {
        self.value(operand)
    }

    /// Where the source is narrower, the rest is garbage.
    fn copy(&mut self, dst: Loc, src: Src) {
        if dst.file == File::Boolean || src.is_in(File::Boolean) {
            return self.emit(Action::Move(dst.part(0, 64), src));
        }
        let width = src.loc().map_or(64, |src| src.bits.min(64));
        let moves = dst.pieces(width).map(|(from, piece)| Action::Move(piece, src.part(from, piece.bits)));
        // Physical tuples may overlap.
        if src.loc().is_some_and(|src| src.offset < dst.offset) {
            self.program.actions.extend(moves.rev());
        } else {
            self.program.actions.extend(moves);
        }
    }

    fn copy_register(&mut self, def: &RegOperand, source: &RegOperand) -> Option<()> {
        let (dst, src) = (self.loc(def)?, self.read(source)?);
        // SelectionDAG copies SCC to and from lane masks, until `si-fix-sgpr-copies`. Otherwise it is 1, or anything but 0.
        let is_mask = |other: &RegOperand| {
            other.reg.virt().is_some_and(|reg| self.function.llt(reg).is_none())
                && !self.function.header.is(Property::Selected)
                && self.program.loc(self.isa, other).is_some_and(|loc| loc.bits >= self.isa.masks.lanes)
        };
        if src == Src::Reg(Loc::SCC) && dst != Loc::SCC {
            let ones = if is_mask(def) { u64::MAX } else { 1 };
            let mask = self.allocate(File::Scalar, 64);
            self.emit(Action::FromScc(mask, ones));
            self.copy(dst, Src::Reg(mask));
        } else if dst == Loc::SCC {
            let counted = if is_mask(source) { Src::Reg(self.exec()) } else { Src::Const(u64::MAX) };
            (!src.is_in(File::Vector)).then(|| self.emit(Action::ToScc(src, counted)))?;
        } else {
            self.copy(dst, src);
        }
        Some(())
    }

    fn left_undefined(place: Loc) -> Src {
        Src::Stale(place)
    }
}
