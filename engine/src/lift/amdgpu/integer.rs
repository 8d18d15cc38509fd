//! Integer operations.

use crate::isa::amdgpu::{Alu, Flag, Op, Relation};
use crate::lift::builder::Builder;
use crate::lift::value::{Ty, Value};
use crate::semantics::{self, Cond, FixedOp, IntOp, UnaryOp};

/// The operation on the first two sources, and that which joins a third to its result.
fn steps(op: Op, is_signed: bool) -> Option<(IntOp, IntOp)> {
    use IntOp::*;
    let (min, max, shr, high) = if is_signed { (Min, Max, Sra, MulH) } else { (MinU, MaxU, Srl, MulHU) };
    #[rustfmt::skip]
    let steps = match op {
        Op::And => (And, And), Op::Or => (Or, Or), Op::Xor => (Xor, Xor), Op::AndOr => (And, Or),
        Op::Nand => (Nand, Or), Op::Nor => (Nor, Or), Op::Xnor => (Xnor, Or),
        Op::AndNot => (AndNot, Or), Op::OrNot => (OrNot, Or),
        Op::Add => (Add, Add), Op::Sub => (Sub, Sub), Op::Mul => (Mul, Add), Op::MulHigh => (high, Add),
        Op::Shl | Op::ShlAdd => (Shl, Add), Op::Shr => (shr, Add), Op::ScaledAdd(by) => (ShiftAdd(by), Add),
        Op::AddShl => (Add, Shl), Op::ShlOr => (Shl, Or), Op::XorAdd => (Xor, Add), Op::Join => (Pack(32), Or),
        Op::Min | Op::Min3 => (min, min), Op::Max | Op::Max3 => (max, max), Op::MinMax => (min, max), Op::MaxMin => (max, min),
        _ => return None,
    };
    Some(steps)
}

impl Builder {
    /// The result, and the carry or overflow if the row has one.
    pub(super) fn amdgpu_integer(
        &mut self,
        alu: &Alu,
        sources: &[Value],
        flag: Option<Value>,
        result: Ty,
        clamps: bool,
    ) -> Option<(Value, Option<Value>)> {
        let is_signed = alu.ty().is_signed();
        let own = sources.first().filter(|first| first.ty == Ty::BOOL).map_or(alu.ty().bits(), |_| 1);
        let bits = own.max(result.bits);
        let widened = |&source: &Value| {
            let number = self.convert(source, source.ty.ints(source.ty.bits));
            self.resize(number, bits, is_signed)
        };
        let sources: Vec<_> = sources.iter().map(widened).collect();
        let (value, overflow) = match (alu.op, &sources[..]) {
            (Op::Add | Op::Sub, &[a, b]) if clamps => {
                let op = FixedOp::Saturating { subtract: alu.op == Op::Sub, signed: is_signed };
                (self.apply(semantics::Op::Fixed(op), &[a, b], result)?, None)
            }
            (Op::Add | Op::Sub, &[a, b]) if alu.flag_out == Flag::Overflow => {
                let verb = if alu.op == Op::Sub { "sub" } else { "add" };
                let name = format!("{}{verb}.with.overflow", if is_signed { 's' } else { 'u' });
                let [mut value, mut overflow] = self.pair(&name, [a.ty, a.ty.ints(1)], &[a, b]);
                if let Some(flag) = flag {
                    let carry = self.resize(flag, bits, false);
                    let [sum, again] = self.pair(&name, [a.ty, a.ty.ints(1)], &[value, carry]);
                    (value, overflow) = (sum, self.binary("or", overflow, again));
                }
                (value, Some(overflow))
            }
            (Op::Select, &[a, b]) => (self.select(flag?, b, a), None),
            (op, sources) => (self.combine(op, is_signed, sources)?, None),
        };
        Some((self.resize(value, result.bits, false), overflow))
    }

    fn combine(&mut self, op: Op, is_signed: bool, sources: &[Value]) -> Option<Value> {
        let (&a, ty) = sources.first().map(|first| (first, first.ty))?;
        let of = |ir: &mut Builder, op, sources: &[Value]| ir.combine(op, is_signed, sources);
        let letter = if is_signed { 's' } else { 'u' };
        match (op, &sources[1..]) {
            (Op::Move, []) => Some(a),
            (Op::Not, []) => Some(self.not(a)),
            (Op::ReverseBits, []) => self.unary(UnaryOp::ReverseBits, a),
            (Op::Compare(relation), &[b]) => {
                let (signed, unsigned) = match relation {
                    Relation::Never | Relation::Always => {
                        return Some(Ty::BOOL.constant((relation == Relation::Always).into()));
                    }
                    Relation::Eq => (Cond::Eq, Cond::Eq),
                    Relation::Ne => (Cond::Ne, Cond::Ne),
                    Relation::Lt => (Cond::Lt, Cond::LtU),
                    Relation::Le => (Cond::Le, Cond::LeU),
                    Relation::Gt => (Cond::Gt, Cond::GtU),
                    Relation::Ge => (Cond::Ge, Cond::GeU),
                };
                Some(self.test(if is_signed { signed } else { unsigned }, a, b))
            }
            (Op::Median, &[b, c]) => {
                let (low, high) = (of(self, Op::Min, &[a, b])?, of(self, Op::MaxMin, &[a, b, c])?);
                of(self, Op::Max, &[low, high])
            }
            (Op::Distance, &[b, c]) => {
                let (low, high) = (of(self, Op::Min, &[a, b])?, of(self, Op::Max, &[a, b])?);
                let distance = self.binary("sub", high, low);
                Some(self.binary("add", distance, c))
            }
            (Op::WrappedDistance, rest) => {
                let difference = rest.first().map_or(a, |&b| self.binary("sub", a, b));
                Some(self.intrinsic("abs", ty, &[difference, Ty::BOOL.constant(0)]))
            }
            (Op::Extract, &[_, _]) => Some(self.intrinsic(&format!("amdgcn.{letter}bfe"), ty, sources)),
            (Op::ExtractPacked, &[b]) => {
                let [offset, width] =
                    [b.constant()? & 63, b.constant()? >> 16 & 127].map(|part| Ty::I32.constant(part));
                Some(self.intrinsic(&format!("amdgcn.{letter}bfe"), ty, &[a, offset, width]))
            }
            (Op::Insert, &[b, c]) => {
                let others = self.integer(IntOp::AndNot, c, a)?;
                of(self, Op::AndOr, &[a, b, others])
            }
            (Op::FieldMask, &[b]) => {
                let ones = of(self, Op::ShlAdd, &[ty.constant(1), a, ty.constant(-1)])?;
                self.integer(IntOp::Shl, ones, b)
            }
            (Op::Align(1), &[_, _]) => Some(self.intrinsic("fshr", ty, sources)),
            (Op::Align(8), &[_, _]) => Some(self.intrinsic("amdgcn.alignbyte", ty, sources)),
            (Op::Permute, &[_, _]) => Some(self.intrinsic("amdgcn.perm", ty, sources)),
            (Op::SetBit(bit), &[b]) => self.integer(if bit { IntOp::BitSet } else { IntOp::BitClear }, b, a),
            (Op::TestBit(bit), &[b]) => {
                let found = self.integer(IntOp::BitExtract, a, b)?;
                Some(self.compare("eq", found, ty.constant(bit.into())))
            }
            (Op::Pack(low, high), &[b]) => {
                let [a, b] = [(a, low), (b, high)]
                    .map(|(value, is_high)| if is_high { self.with_constant("lshr", value, 16) } else { value });
                self.integer(IntOp::Pack(16), a, b)
            }
            (Op::Count(bit), rest) => {
                let counted = if bit { a } else { self.not(a) };
                let count = self.unary(UnaryOp::CountOnes, counted)?;
                Some(rest.first().map_or(count, |&b| self.binary("add", count, b)))
            }
            (Op::CountBelow(first), &[_]) => {
                Some(self.intrinsic(if first == 0 { "amdgcn.mbcnt.lo" } else { "amdgcn.mbcnt.hi" }, ty, sources))
            }
            (Op::Lowest(true), []) => self.unary(UnaryOp::TrailingZeros, a),
            (Op::Leading, []) => self.unary(UnaryOp::LeadingZeros, a),
            (_, [b, rest @ ..]) => {
                let (first, second) = steps(op, is_signed)?;
                let value = self.integer(first, a, *b)?;
                rest.first().map_or(Some(value), |&c| self.integer(second, value, c))
            }
            _ => None,
        }
    }
}
