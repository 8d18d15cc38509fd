//! The generic instructions that only move bits or elements.

use super::{Results, Shape, Value, type_of};
use crate::interp::backend::Backend;
use crate::interp::machine::Machine;
use crate::isa::generic::Arrangement;
use crate::mir::{Inst, Special};
use crate::semantics::{Bits, Word, low_bits};

fn joined(parts: impl Iterator<Item = Bits> + Clone) -> Bits {
    let (mut whole, mut from) = (Bits::known(parts.clone().map(|part| part.width()).sum(), 0), 0);
    for part in parts {
        whole.insert(from, &part);
        from += part.width();
    }
    whole
}

impl<'f, B: Backend<'f>> Machine<'f, B> {
    pub(super) fn arrange(
        &mut self,
        inst: Inst,
        how: Arrangement,
        sources: &[Value],
        shapes: &[Shape],
    ) -> Option<Results> {
        use Arrangement::*;
        let (data, shape, garbage) = (&self.function[inst], shapes[0], self.env.garbage());
        let (width, undefined) = (shape.bits(), |width| Bits::repeat(width, garbage));
        let (first, last) = (sources.first(), sources.last().map(|source| &source.bits));
        // The subvector is the result or the second source.
        let is_scalable =
            |position| data.reg(position).and_then(|reg| type_of(self.function, reg)).is_some_and(|ty| ty.scalable);
        let unit = match how {
            Extract | Insert => 1,
            ExtractSubvector if is_scalable(0) => shape.element * self.vscale(),
            InsertSubvector if is_scalable(2) => shape.element * self.vscale(),
            _ => first.map_or(1, |first| first.shape.element),
        };
        let result = match how {
            Regroup => {
                let whole = joined(sources.iter().map(|source| source.bits.clone()));
                let starts = shapes.iter().scan(0, |from, shape| Some(std::mem::replace(from, *from + shape.bits())));
                return Some(starts.zip(shapes).map(|(from, shape)| whole.slice(from, shape.bits())).collect());
            }
            BuildTruncated => joined(sources.iter().map(|source| source.bits.slice(0, shape.element))),
            Extract | ExtractElement | ExtractSubvector | Insert | InsertElement | InsertSubvector => {
                let (whole, from) = (&first?.bits, last?.count().saturating_mul(unit));
                let result = match sources {
                    _ if from >= whole.width() => undefined(width),
                    [_, part, _] if how == InsertSubvector && from + part.bits.width() > whole.width() => {
                        undefined(width)
                    }
                    [_, _] if how == ExtractSubvector && from + width > whole.width() => undefined(width),
                    [_, part, _] => {
                        let mut changed = whole.clone();
                        changed.insert(from, &part.bits);
                        changed
                    }
                    _ => whole.slice(from, width),
                };
                result.undefined_if(!last?.is_defined())
            }
            Shuffle => {
                let Special::ShuffleMask(mask) = self.function.special(data.operands.get(3)?)? else { return None };
                let both = joined(sources.iter().take(2).map(|source| source.bits.clone()));
                let element = |index: Option<u32>| {
                    index.map_or(undefined(unit), |index| both.slice(index.saturating_mul(unit), unit))
                };
                joined(mask.iter().copied().map(element)).resized(width, garbage)
            }
            Splat => joined(
                (0..shape.count).map(|_| sources[0].bits.slice(0, shape.element)).take(first.map(|_| usize::MAX)?),
            ),
            Step => {
                let step = last?.low().bits;
                joined((0..shape.count).map(|at| Bits::known(shape.element, step.wrapping_mul(at.into()))))
            }
            Scale(times) => Bits::known(
                width,
                last.map_or(times.into(), |times| times.low().bits).wrapping_mul(self.vscale().into()),
            ),
            Fill(bit) => {
                let length = last?.count().min(width);
                Bits::repeat(length, Word::known(u64::from(bit).wrapping_neg()))
                    .resized(width, garbage)
                    .undefined_if(!last?.is_defined())
            }
            Undefined => undefined(width),
        };
        Some([result].into_iter().collect())
    }

    /// On AMDGPU, LDS and scratch have 32-bit addresses whose null is -1, and each has an aperture in the flat ones.
    pub(super) fn cast_address(&mut self, inst: Inst, source: &Value, shape: Shape) -> Option<Results> {
        let space = |position| type_of(self.function, self.function[inst].reg(position)?)?.address_space;
        let (to, from) = (space(0)?, space(1)?);
        // Address spaces of 32 bits have no addresses in common.
        if to != from && shape.element == 32 && source.shape.element == 32 {
            return Some([Bits::known(shape.bits(), 0).undefined_if(true)].into_iter().collect());
        }
        let narrow = if source.shape.element < shape.element { from } else { to };
        let aperture = if source.shape.element == shape.element { None } else { Some(self.backend.aperture(narrow)?) };
        let cast = |at| {
            let address = source.element(at);
            let (null, other_null) = if narrow == from { (low_bits(32), 0) } else { (0, low_bits(32)) };
            let cast = match aperture {
                None => return address,
                Some(_) if address.low().bits == null => other_null,
                Some(aperture) => address.low().bits | aperture << 32,
            };
            Bits::known(shape.element, cast).undefined_if(!address.is_defined())
        };
        Some([joined((0..shape.count).map(cast))].into_iter().collect())
    }
}
