//! Values that no operation computes: copies, casts, parts of groups, and undefined values.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::operation::Pending;
use super::value::{Avl, Ty, Value, Want};
use crate::generate::Choose;
use crate::isa::riscv::{Lmul, VType};
use crate::mir::{Operand, RegFlags, RegOperand, VReg};
use crate::target::{Generic, SubRegIdx};

/// A group or tuple, seen as `count` parts of one type.
#[derive(Clone, Copy)]
struct Split {
    whole: Ty,
    part: VType,
    count: usize,
}

impl Split {
    /// How many elements of the whole give `avl` of any part, and the reverse.
    fn length(self, avl: Avl) -> Avl {
        if matches!(self.whole, Ty::Vector { fields: 1, .. }) { Avl::Max } else { avl }
    }
}

fn unknown(reg: VReg, ty: Ty) -> Value {
    Value { reg, ty, defined: None }
}

impl Generator<'_, '_> {
    pub(super) fn copy(&mut self, want: Want) -> Value {
        let source = self.value(want.deeper());
        self.copy_of(source)
    }

    fn copy_of(&mut self, source: Value) -> Value {
        let class =
            if self.u.chance(30) { self.names.class_without_v0(source.ty) } else { self.names.class(source.ty) };
        Value { reg: self.builder.copy(class, source.reg), ..source }
    }

    /// A value that two operands have in common, or a copy of it.
    pub(super) fn shared(&mut self, value: Value) -> Value {
        if self.applies(Feature::Lookalikes) { self.copy_of(value) } else { value }
    }

    /// Two different parts of one new group or tuple.
    pub(super) fn siblings(&mut self, ty: Ty) -> Option<[Value; 2]> {
        let Ty::Vector { vtype, fields: 1 } = ty else { return None };
        let split = self.enclosing(vtype)?;
        let whole = self.value(Want::new(split.whole, Avl::Max, 0));
        let first = self.u.below(split.count);
        Some([first, (first + 1) % split.count].map(|position| self.extract(whole.reg, split, position)))
    }

    pub(super) fn undefined(&mut self, ty: Ty) -> Value {
        unknown(self.builder.generic(Generic::ImplicitDef, self.names.class(ty), []), ty)
    }

    pub(super) fn copy_of_undef(&mut self, ty: Ty) -> Value {
        let class = self.names.class(ty);
        let never = RegOperand::read(self.builder.new_vreg(class)).with(RegFlags::UNDEF);
        unknown(self.builder.copy(class, never), ty)
    }

    /// A value of another type in the same registers: other elements, another fraction, or a mask.
    pub(super) fn cast(&mut self, want: Want) -> Option<Value> {
        if want.must_be_defined || want.depth == 0 {
            return None;
        }
        let vtypes = &self.catalog.vtypes;
        let source = match want.ty {
            Ty::Vector { vtype, fields: 1 } if vtype.lmul <= Lmul::M1 && self.u.chance(10) => {
                self.value(want.other(Ty::mask(self.vtype)))
            }
            Ty::Vector { vtype, fields: 1 } => {
                let (widens, keeps_size) = (self.casts_widen, vtype.lmul > Lmul::M1 || self.u.chance(35));
                let is_resized = |from: Lmul| from <= Lmul::M1 && from != vtype.lmul && (from < vtype.lmul) == widens;
                let suits = |from: &VType| {
                    if keeps_size { from.lmul == vtype.lmul } else { from.sew == vtype.sew && is_resized(from.lmul) }
                };
                let from = self.u.pick_where(vtypes, |from| *from != vtype && suits(from))?;
                self.operation(Want { ty: Ty::vector(from), seed: None, ..want.deeper() })?
            }
            // Straight from memory, as a mask must not come from a part of a group.
            Ty::Mask(_) => {
                let from = self.u.pick_where(vtypes, |from| from.lmul == Lmul::M1)?;
                self.leaf(want.other(Ty::vector(from)))
            }
            _ => return None,
        };
        let reg = if self.u.chance(60) { self.builder.copy(self.names.class(want.ty), source.reg) } else { source.reg };
        Some(unknown(reg, want.ty))
    }

    pub(super) fn part_or_whole(&mut self, want: Want) -> Option<Value> {
        let Ty::Vector { vtype, fields } = want.ty else { return None };
        if fields > 1 {
            return Some(self.assemble(Split { whole: want.ty, part: vtype, count: fields.into() }, want));
        }
        if vtype.lmul > Lmul::M1 && self.u.chance(60) {
            let shift = self.u.between(1, vtype.lmul.log2().min(2));
            let part = VType { lmul: Lmul::from_log2(vtype.lmul.log2() - shift)?, ..vtype };
            return Some(self.assemble(Split { whole: want.ty, part, count: 1 << shift }, want));
        }
        let split = self.enclosing(vtype)?;
        let whole = Want { avl: split.length(want.avl), ..want.other(split.whole) };
        let whole = if self.u.chance(25) { self.assemble(split, whole) } else { self.value(whole) };
        let position = self.u.below(split.count);
        let part = self.extract(whole.reg, split, position);
        // A value is seldom split for the sake of one part.
        if self.u.chance(60) {
            let sibling = self.extract(whole.reg, split, (position + 1) % split.count);
            self.values.push(sibling);
        }
        Some(part)
    }

    /// A value that meets `want`, or a group or tuple with the index of a part that does.
    pub(super) fn whole_around(&mut self, want: Want) -> (Value, Option<SubRegIdx>) {
        let split = match want.ty {
            Ty::Vector { vtype, fields: 1 } if self.u.chance(65) => self.enclosing(vtype),
            _ => None,
        };
        let whole = self.value(
            split.map_or(want.deeper(), |split| Want { avl: split.length(want.avl), ..want.other(split.whole) }),
        );
        (self.copy_of(whole), split.map(|split| self.names.part(split.part.lmul, self.u.below(split.count))))
    }

    /// A group or tuple that has parts of type `part`.
    fn enclosing(&mut self, part: VType) -> Option<Split> {
        if part.lmul < Lmul::M1 || self.u.chance(25) {
            let whole @ Ty::Vector { fields, .. } = self.tuple_of(part)? else { return None };
            return Some(Split { whole, part, count: fields.into() });
        }
        let shift = self.u.pick(&[1, 1, 2]);
        let whole = Ty::vector(VType { lmul: Lmul::from_log2(part.lmul.log2() + shift)?, ..part });
        Some(Split { whole, part, count: 1 << shift })
    }

    fn extract(&mut self, whole: VReg, split: Split, position: usize) -> Value {
        let (ty, index) = (Ty::vector(split.part), self.names.part(split.part.lmul, position));
        unknown(self.builder.copy(self.names.class(ty), RegOperand::read(whole).with_sub(index)), ty)
    }

    /// A whole made of new parts, or an old whole with one part replaced.
    fn assemble(&mut self, split: Split, want: Want) -> Value {
        let class = self.names.class(split.whole);
        let part_want = Want { avl: split.length(want.avl), ..want.other(Ty::vector(split.part)) };
        let part = |this: &mut Self, position| -> [Operand; 2] {
            [this.value(part_want).reg.into(), Operand::SubIndex(this.names.part(split.part.lmul, position))]
        };
        let (mut whole, positions) = match self.u.below(4) {
            0 => {
                let parts: SmallVec<[_; 8]> = (0..split.count).flat_map(|position| part(self, position)).collect();
                return unknown(self.builder.generic(Generic::RegSequence, class, parts), split.whole);
            }
            1 => {
                let count = if self.u.chance(40) { 1 } else { split.count };
                (self.builder.generic(Generic::ImplicitDef, class, []), 0..count)
            }
            _ => {
                let position = self.u.below(split.count);
                (self.value(want.deeper()).reg, position..position + 1)
            }
        };
        for position in positions {
            let [part, index] = part(self, position);
            whole = self.builder.generic(Generic::InsertSubreg, class, [whole.into(), part, index]);
        }
        unknown(whole, split.whole)
    }

    /// In the edge shape, an operand that names a part of a group without a copy.
    pub(super) fn part_operand(&mut self, ty: Ty, pending: &mut Pending) -> Option<Operand> {
        let Ty::Vector { vtype, fields: 1 } = ty else { return None };
        let is_free = pending.want.depth > 0 && !pending.want.must_be_defined && pending.want.seed.is_none();
        let split = (is_free && self.applies(Feature::PartOperands)).then(|| self.enclosing(vtype))??;
        let whole = self.source(pending, split.whole, Avl::Max, None);
        let whole = self.builder.constrain(whole.reg, self.names.class_without_v0(split.whole));
        Some(RegOperand::read(whole).with_sub(self.names.part(vtype.lmul, self.u.below(split.count))).into())
    }
}
