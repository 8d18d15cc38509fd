//! What AMDGPU adds to IEEE arithmetic: denormal modes, clamps, output modifiers, and its own rules for NaN.
//!
//! Every NaN result is the same quiet NaN. Hardware keeps a source's payload, but which one depends
//! on the order of the sources, and passes may swap those.

use super::Ty;
use crate::mir::MiFlags;
use crate::semantics::float::{flushed, infinity, is_nan, is_signalling, quiet_nan};
use crate::semantics::integer::mixed;
use crate::semantics::{Cond, Context, FloatOp as Ieee, Fused, Round, Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    /// `a * b + c`, rounded once.
    Fused,
    /// `a * b + c`, rounded twice and without denormals.
    Unfused,
    Min,
    Max,
    /// Holds in a set of outcomes, a bit each: less, equal, greater, unordered.
    Compare(u8),
    /// Whether `b` has the bit of the class of `a`.
    Class,
    /// Truncates and saturates. A NaN gives 0.
    ToInteger,
    FromInteger,
    Resize,
    Integral(Round),
    /// `a` times two to the power of `b`.
    Scale,
    /// `1 / a`. Hardware may be one unit in the last place off, which integer division allows for.
    Reciprocal,
}

/// What a floating-point result depends on besides its sources.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatContext {
    pub dst: Ty,
    /// The low byte of the `MODE` register.
    pub mode: u8,
    pub flags: MiFlags,
    /// The operand: 1, 2 and 3 multiply the result by 2, 4 and one half.
    pub omod: u8,
}

impl FloatContext {
    /// The two bits for `ty` of the field of `MODE` at bit `field`. F16 shares those of F64.
    #[inline]
    fn setting(&self, field: u8, ty: Ty) -> u8 {
        self.mode >> (field + if ty == Ty::F32 { 0 } else { 2 }) & 3
    }
}

impl FloatOp {
    /// The result for sources of type `ty`. A clamp takes it to between 0 and 1.
    #[inline]
    pub(super) fn apply(self, ty: Ty, clamps: bool, float: &FloatContext, sources: [Word; 3]) -> Word {
        const ROUNDS: [Round; 4] = [Round::NearestEven, Round::Up, Round::Down, Round::TowardZero];
        let (width, result_width) = (ty.bits(), float.dst.bits());
        let round = ROUNDS[usize::from(float.setting(0, float.dst))];
        let context = Context { width, result_width, round, flags: float.flags };
        let arithmetic = |op: Ieee, mut sources: [Word; 3], denormals: u8| {
            if denormals & 1 == 0 {
                sources = sources.map(|source| flushed(source, width));
            }
            let result = op.apply(sources, context);
            if denormals & 2 == 0 { flushed(result, width) } else { result }
        };
        let ([a, b, c], denormals) = (sources, float.setting(4, ty));
        let fused = Fused { addend: 2, negate_product: false, negate_addend: false };
        let mut result = match self {
            FloatOp::Add => arithmetic(Ieee::Add, sources, denormals),
            FloatOp::Sub => arithmetic(Ieee::Sub, sources, denormals),
            FloatOp::Mul => arithmetic(Ieee::Mul, sources, denormals),
            FloatOp::Fused => arithmetic(Ieee::MultiplyAdd(fused), sources, denormals),
            FloatOp::Unfused => arithmetic(Ieee::Add, [arithmetic(Ieee::Mul, sources, 0), c, c], 0),
            FloatOp::Reciprocal => arithmetic(Ieee::Div, [Word::known(one(width)), a, a], 0),
            FloatOp::Min | FloatOp::Max => {
                let result = if self == FloatOp::Min { Ieee::Min } else { Ieee::Max }.apply(sources, context);
                let signals = is_signalling(a.bits, width) || is_signalling(b.bits, width);
                Word { bits: if signals { quiet_nan(width) } else { result.bits }, ..result }
            }
            FloatOp::Compare(outcomes) => {
                let holds = |cond| Ieee::Compare(cond).apply(sources, Context { round: Round::NearestEven, ..context });
                let (less, equal) = (holds(Cond::Lt), holds(Cond::Eq));
                let is_unordered = is_nan(a.bits, width) || is_nan(b.bits, width);
                let outcome = if is_unordered { 3 } else { 2 - 2 * less.bits - equal.bits };
                return Word { bits: u64::from(outcomes) >> outcome & 1, ..less };
            }
            FloatOp::Class => {
                // Here the two NaNs come first.
                let class = Ieee::Class.apply(sources, context).rearranged(|class| class << 2 & 0x3fc | class >> 8 & 3);
                return (class & b).is_nonzero();
            }
            FloatOp::ToInteger => {
                let op = Ieee::ToInt { signed: float.dst.is_signed() };
                let result = op.apply(sources, Context { round: Round::TowardZero, ..context });
                return Word { bits: if is_nan(a.bits, width) { 0 } else { result.bits }, ..result };
            }
            FloatOp::FromInteger => Ieee::FromInt { signed: ty.is_signed() }.apply(sources, context),
            FloatOp::Resize => Ieee::Resize.apply(sources, context),
            FloatOp::Integral(round) => Ieee::Integral.apply(sources, Context { round, ..context }),
            FloatOp::Scale => Ieee::Scale.apply(sources, context),
        };
        if float.omod != 0 {
            let power = Word::known([0, 1, 2, u64::MAX][usize::from(float.omod % 4)]);
            result = Ieee::Scale.apply([result, power, power], Context { width: result_width, ..context });
            result = if float.setting(4, float.dst) & 2 == 0 { flushed(result, result_width) } else { result };
        }
        if clamps { clamped(result, result_width) } else { result }
    }
}

fn one(width: u32) -> u64 {
    infinity(width) >> 1 & infinity(width)
}

/// Positive numbers are ordered as their bits are. Negative ones and NaN give 0.
fn clamped(value: Word, width: u32) -> Word {
    let bits = value.bits & low_bits(width);
    mixed(if bits > infinity(width) { 0 } else { bits.min(one(width)) }, &[value], width)
}
