//! Loads, stores and atomic updates.

use super::{Decoded, PRIVATE};
use crate::isa::amdgpu::{Access, Direction, Half, Role, Segment, Update};
use crate::lift::Lifter;
use crate::lift::value::{Shape, Ty, Value};

impl Lifter<'_> {
    pub(super) fn access(&mut self, inst: Decoded, access: Access) -> Option<()> {
        let bits = 8 * u32::from(access.bytes);
        let ty = if bits > 64 { Ty::I32.shaped(Shape::Fixed(bits / 32)) } else { Ty::int(bits) };
        let base = self.base(inst, access.segment)?;
        let address = |lifter: &mut Self, index| {
            let offset =
                inst.imm(Role::Offset(index)).unwrap_or(0).wrapping_mul(access.pair_stride.unwrap_or(1).into());
            lifter.ir.offset(base, Ty::int(base.ty.bits).constant(offset))
        };
        let first = address(self, 0);
        let half = access.half.map(|half| if half == Half::High { 1 } else { 0 });
        let halves = Ty::int(16).shaped(Shape::Fixed(2));
        match access.direction {
            Direction::Load => {
                let mut value = self.load(inst.data, ty, first);
                if access.pair_stride.is_some() {
                    let second = address(self, 1);
                    let (low, high) =
                        (self.ir.insert(Ty::int(2 * bits).poison(), value, 0..bits), self.load(inst.data, ty, second));
                    value = self.ir.insert(low, high, bits..2 * bits);
                } else if let Some(half) = half {
                    let old = self.role(inst, Role::Old, halves).unwrap_or(halves.poison());
                    let part = self.ir.resize(value, 16, access.signed);
                    value = self.ir.emit(halves, format_args!("insertelement {old}, {part}, i32 {half}"));
                } else if bits < 32 {
                    value = self.ir.resize(value, 32, access.signed);
                }
                self.define(inst.data, inst.at(Role::Dst)?, value)
            }
            Direction::Store => {
                let value = match half {
                    Some(1) => {
                        self.role(inst, Role::Data(0), Ty::I32).map(|word| self.ir.extract(word, 16..16 + bits))?
                    }
                    _ => self.role(inst, Role::Data(0), ty)?,
                };
                self.store(inst.data, value, first);
                if let Some(value) = self.role(inst, Role::Data(1), ty) {
                    let second = address(self, 1);
                    self.store(inst.data, value, second);
                }
                Some(())
            }
            Direction::Update(Update::With(op)) => {
                let value = self.role(inst, Role::Data(0), ty)?;
                let old = self.update(op, first, value)?;
                inst.at(Role::Dst).map_or(Some(()), |index| self.define(inst.data, index, old))
            }
            Direction::Update(Update::CompareExchange) => None,
        }
    }

    /// The sum of the registers of an address. A buffer is taken to be the stack, whose own offset llc adds.
    fn base(&mut self, inst: Decoded, segment: Segment) -> Option<Value> {
        let (ty, roles): (_, &[_]) = match segment {
            Segment::Scalar => (Ty::pointer(4, 64), &[Role::SAddr, Role::SOffset]),
            Segment::Global => (self.ir.global, &[Role::SAddr, Role::VAddr]),
            Segment::Flat => (Ty::pointer(0, 64), &[Role::SAddr, Role::VAddr]),
            Segment::Lds => (Ty::pointer(3, 32), &[Role::VAddr]),
            _ => (PRIVATE, &[Role::Frame, Role::SAddr, Role::VAddr]),
        };
        let mut present = roles.iter().copied().filter(|&role| inst.at(role).is_some());
        let Some(first) = present.next() else { return Some(self.ir.parameter(ty, true)) };
        let base = self.role(inst, first, ty)?;
        present.try_fold(base, |base, role| {
            let offset = self.role(inst, role, Ty::I32)?;
            let offset = self.ir.resize(offset, ty.bits, false);
            Some(self.ir.offset(base, offset))
        })
    }
}
