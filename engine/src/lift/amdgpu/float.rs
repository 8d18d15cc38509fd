//! Floating-point operations.

use crate::isa::amdgpu::{Alu, Extreme, FloatOp};
use crate::lift::builder::Builder;
use crate::lift::value::{Shape, Ty, Value};
use crate::semantics::{Context, FloatOp as Ieee, Fused, Round, Word};

/// By the outcomes in which each holds, a bit each: less, equal, greater, unordered.
const PREDICATES: [&str; 16] =
    ["false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule", "ugt", "une", "uge", "true"];

fn extreme(extreme: Extreme) -> Ieee {
    match extreme {
        Extreme::Min => Ieee::MinNum,
        Extreme::Max => Ieee::MaxNum,
        Extreme::Minimum => Ieee::Minimum,
        Extreme::Maximum => Ieee::Maximum,
    }
}

fn number(ty: Ty, value: f64) -> Value {
    ty.constant(Ieee::Resize.apply([Word::known(value.to_bits()); 3], Context::exact(64, ty.bits)).bits as i64)
}

impl Builder {
    pub(super) fn amdgpu_float(&mut self, op: FloatOp, alu: &Alu, sources: &[Value], result: Ty) -> Option<Value> {
        let fused = Ieee::MultiplyAdd(Fused { addend: 2, negate_product: false, negate_addend: false });
        let name = match (op, sources) {
            (FloatOp::Add, _) => return self.float(Ieee::Add, sources, result),
            (FloatOp::Sub, _) => return self.float(Ieee::Sub, sources, result),
            (FloatOp::Mul, _) => return self.float(Ieee::Mul, sources, result),
            (FloatOp::Fused, _) => return self.float(fused, sources, result),
            (FloatOp::Resize, _) => return self.float(Ieee::Resize, sources, result),
            (FloatOp::Extreme(which), _) => return self.float(extreme(which), sources, result),
            (FloatOp::FromInteger, _) => {
                return self.float(Ieee::FromInt { signed: alu.ty().is_signed() }, sources, result);
            }
            (FloatOp::ToInteger, _) => {
                return self.float(Ieee::ToInt { signed: alu.dst?.is_signed() }, sources, result);
            }
            (FloatOp::Nested(first, second), &[a, b, c]) => {
                let inner = self.float(extreme(first), &[a, b], result)?;
                return self.float(extreme(second), &[inner, c], result);
            }
            (FloatOp::Compare(outcomes), &[a, b]) => {
                return Some(self.compare(PREDICATES.get(usize::from(outcomes))?, a, b));
            }
            (FloatOp::Legacy(is_greater), &[a, b]) => {
                let first_wins = self.compare(if is_greater { "oge" } else { "olt" }, a, b);
                return Some(self.select(first_wins, a, b));
            }
            (FloatOp::FromByte(byte), &[a]) => {
                let part = self.extract(a, 8 * u32::from(byte)..8 * u32::from(byte) + 8);
                return self.float(Ieee::FromInt { signed: false }, &[part], result);
            }
            (FloatOp::Class, &[a, classes]) => {
                let classes = self.convert(classes, Ty::I32);
                return Some(self.intrinsic("amdgcn.class", Ty::BOOL, &[a, classes]));
            }
            (FloatOp::Unfused, _) => "fmuladd",
            (FloatOp::MulLegacy, _) => "amdgcn.fmul.legacy",
            (FloatOp::FusedLegacy, _) => "amdgcn.fma.legacy",
            (FloatOp::Median, _) => "amdgcn.fmed3",
            (FloatOp::Integral(Round::TowardZero), _) => "trunc",
            (FloatOp::Integral(Round::Down), _) => "floor",
            (FloatOp::Integral(Round::Up), _) => "ceil",
            (FloatOp::Integral(_), _) => "roundeven",
            (FloatOp::Scale, _) => "ldexp",
            (FloatOp::Reciprocal, _) => "amdgcn.rcp",
            (FloatOp::SquareRoot, _) => "amdgcn.sqrt",
            (FloatOp::ReciprocalRoot, _) => "amdgcn.rsq",
            (FloatOp::Fractional, _) => "amdgcn.fract",
            (FloatOp::Mantissa, _) => "amdgcn.frexp.mant",
            (FloatOp::Exponent, _) => "amdgcn.frexp.exp",
            (FloatOp::Quotient, _) => "amdgcn.div.fixup",
            _ => return None,
        };
        Some(self.intrinsic(name, result, sources))
    }

    /// `omod` is the operand: 1, 2 and 3 multiply the result by 2, 4 and one half.
    pub(super) fn output_modifiers(&mut self, mut value: Value, omod: i64, clamps: bool) -> Value {
        let ty = value.ty;
        if ty.is_float() && (1..=3).contains(&omod) {
            value = self.binary("fmul", value, number(ty, [2.0, 4.0, 0.5][omod as usize - 1]));
        }
        let (zero, one) = (ty.constant(0), || number(ty, 1.0));
        match ty.shape {
            _ if !clamps || !ty.is_float() => value,
            Shape::Scalar if ty.bits == 32 => self.intrinsic("amdgcn.fmed3", ty, &[value, zero, one()]),
            _ => {
                let positive = self.intrinsic("maxnum", ty, &[value, zero]);
                self.intrinsic("minnum", ty, &[positive, one()])
            }
        }
    }
}
