//! What AMDGPU adds to IEEE arithmetic: denormal modes, clamps, output modifiers, and its own rules for NaN.
//!
//! Every NaN result is the same quiet NaN. Hardware keeps a source's payload, but which one depends
//! on the order of the sources, and passes may swap those.

use super::Ty;
use crate::mir::MiFlags;
use crate::semantics::float::{flushed, infinity, is_nan, quiet_nan};
use crate::semantics::integer::{made_up, mixed};
use crate::semantics::{Cond, Context, FloatOp as Ieee, Fused, IntOp, Round, Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    Mul,
    /// `a * b + c`, rounded once.
    Fused,
    /// `a * b + c`, rounded twice and without denormals.
    Unfused,
    /// The same two where zero times anything is zero.
    MulLegacy,
    FusedLegacy,
    Extreme(Extreme),
    /// The first of `a` and `b`, and then the second of that and `c`.
    Nested(Extreme, Extreme),
    Median,
    /// `a` if it is less (or with `true`, greater) than `b`, else `b`.
    Legacy(bool),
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
    SquareRoot,
    ReciprocalRoot,
    /// A transcendental function, by a number of ours.
    Estimate(u8),
    /// `a` less its floor.
    Fractional,
    /// The results of `frexp`.
    Mantissa,
    Exponent,
    /// The number in this byte of `a`.
    FromByte(u8),
    /// [`FloatOp::Resize`] in the rounding mode that `b` has the number of.
    ResizeRounding,
    /// `a` below `b`, both as halves. Singles are rounded toward zero.
    PackHalves,
    /// `V_DIV_FIXUP`: the quotient `a` of `c` and `b`, mended for special and for extreme operands.
    Quotient,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extreme {
    /// A quiet NaN loses to a number.
    Min,
    Max,
    /// A NaN wins.
    Minimum,
    Maximum,
}

/// Bits of the `MODE` register. From gfx12 on, the hardware behaves as if only the first were set.
pub(crate) const DX10_CLAMP: u16 = 1 << 8;
pub(crate) const IEEE: u16 = 1 << 9;

/// What a floating-point result depends on besides its sources.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatContext {
    pub dst: Ty,
    /// The low bits of the `MODE` register.
    pub mode: u16,
    pub flags: MiFlags,
    /// The operand: 1, 2 and 3 multiply the result by 2, 4 and one half.
    pub omod: u8,
    pub generation: u32,
}

impl FloatContext {
    /// The two bits for `ty` of the field of `MODE` at bit `field`. F16 shares those of F64.
    #[inline]
    fn setting(&self, field: u8, ty: Ty) -> u8 {
        self.mode as u8 >> (field + if ty == Ty::F32 { 0 } else { 2 }) & 3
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
        // The approximations in single precision know no denormals.
        let approximating = if ty == Ty::F32 { 0 } else { denormals };
        let extreme = |which, a, b| {
            let op = match (which, float.mode & IEEE != 0) {
                (Extreme::Min, true) => Ieee::MinNum,
                (Extreme::Max, true) => Ieee::MaxNum,
                (Extreme::Min, false) => Ieee::Min,
                (Extreme::Max, false) => Ieee::Max,
                (Extreme::Minimum, _) => Ieee::Minimum,
                (Extreme::Maximum, _) => Ieee::Maximum,
            };
            // Before gfx9 these leave denormals alone.
            arithmetic(op, [a, b, b], if float.generation < 9 { 3 } else { denormals | 2 })
        };
        let converted = |op: Ieee, context| {
            let result = op.apply([flushed_if(a, width, denormals & 1 == 0), b, c], context);
            flushed_if(result, result_width, float.setting(4, float.dst) & 2 == 0)
        };
        let mut result = match self {
            FloatOp::Add => arithmetic(Ieee::Add, sources, denormals),
            FloatOp::Sub => arithmetic(Ieee::Sub, sources, denormals),
            FloatOp::Mul => arithmetic(Ieee::Mul, sources, denormals),
            FloatOp::Fused => arithmetic(Ieee::MultiplyAdd(fused), sources, denormals),
            FloatOp::Unfused => arithmetic(Ieee::Add, [arithmetic(Ieee::Mul, sources, 0), c, c], 0),
            FloatOp::MulLegacy | FloatOp::FusedLegacy => {
                let is_zero =
                    |factor: Word| flushed_if(factor, width, denormals & 1 == 0).bits & low_bits(width - 1) == 0;
                let [a, b] = if is_zero(a) || is_zero(b) { [mixed(0, &[a, b], width); 2] } else { [a, b] };
                arithmetic(
                    if self == FloatOp::MulLegacy { Ieee::Mul } else { Ieee::MultiplyAdd(fused) },
                    [a, b, c],
                    denormals,
                )
            }
            FloatOp::Reciprocal => arithmetic(Ieee::Div, [Word::known(one(width)), a, a], approximating),
            FloatOp::SquareRoot => arithmetic(Ieee::Sqrt, sources, approximating),
            FloatOp::ReciprocalRoot => {
                let root = arithmetic(Ieee::Sqrt, sources, approximating);
                arithmetic(Ieee::Div, [Word::known(one(width)), root, root], approximating)
            }
            FloatOp::Estimate(which) => canonical(made_up(which, a, width), width),
            FloatOp::Extreme(which) => extreme(which, a, b),
            FloatOp::Nested(inner, outer) => extreme(outer, extreme(inner, a, b), c),
            FloatOp::Median if sources.iter().any(|source| is_nan(source.bits, width)) => {
                extreme(Extreme::Min, extreme(Extreme::Min, a, b), c)
            }
            // Among zeros of both signs, this is not the middle one.
            FloatOp::Median => {
                let greatest = extreme(Extreme::Max, extreme(Extreme::Max, a, b), c);
                let is_greatest = |source| {
                    let source = flushed_if(source, width, denormals & 1 == 0 && float.generation >= 9);
                    Ieee::Compare(Cond::Eq).apply([greatest, source, source], context).sign_extend(1)
                };
                let without_b_or_c = is_greatest(b).select(extreme(Extreme::Max, a, c), extreme(Extreme::Max, a, b));
                is_greatest(a).select(extreme(Extreme::Max, b, c), without_b_or_c)
            }
            FloatOp::Legacy(is_max) => {
                let holds = Ieee::Compare(if is_max { Cond::Ge } else { Cond::Lt }).apply(sources, context);
                holds.sign_extend(1).select(a, b)
            }
            FloatOp::Fractional => {
                let floor = Ieee::Integral.apply(sources, Context { round: Round::Down, ..context });
                let rest = arithmetic(Ieee::Sub, [a, floor, c], denormals);
                Word { bits: rest.bits - u64::from(rest.bits == one(width)), ..rest }
            }
            FloatOp::Mantissa => arithmetic(Ieee::Fraction, sources, denormals),
            FloatOp::Exponent => return Ieee::Exponent.apply([flushed_if(a, width, denormals & 1 == 0); 3], context),
            FloatOp::FromByte(byte) => {
                let number = a.rearranged(|bits| bits >> (8 * byte) & 0xff);
                Ieee::FromInt { signed: false }.apply([number; 3], context)
            }
            FloatOp::ResizeRounding => {
                converted(Ieee::Resize, Context { round: ROUNDS[b.bits as usize % 4], ..context })
            }
            FloatOp::PackHalves => {
                let to_half = Context { round: Round::TowardZero, ..Context::exact(width, 16) };
                let half = |value| if width == 16 { value } else { Ieee::Resize.apply([value; 3], to_half) };
                return IntOp::Pack(16).apply(half(a), half(b), 32);
            }
            FloatOp::Quotient if is_ordinary(b, width) && is_ordinary(c, width) => {
                Word::known(1 << (width - 1)).select(b ^ c, a)
            }
            FloatOp::Quotient => arithmetic(Ieee::Div, [c, b, b], denormals),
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
            FloatOp::Resize => converted(Ieee::Resize, context),
            FloatOp::Integral(round) => converted(Ieee::Integral, Context { round, ..context }),
            FloatOp::Scale => converted(Ieee::Scale, context),
        };
        let obeys_omod = float.generation >= 12 || (float.mode & IEEE == 0 && float.setting(4, float.dst) & 2 == 0);
        if float.omod != 0 && obeys_omod {
            let power = Word::known([0, 1, 2, u64::MAX][usize::from(float.omod % 4)]);
            result = Ieee::Scale.apply([result, power, power], Context { width: result_width, ..context });
            result = flushed(result, result_width);
            result.bits = if result.bits & low_bits(result_width - 1) == 0 { 0 } else { result.bits };
        }
        if clamps { clamped(result, result_width, float) } else { result }
    }
}

fn one(width: u32) -> u64 {
    infinity(width) >> 1 & infinity(width)
}

fn flushed_if(value: Word, width: u32, flushes: bool) -> Word {
    if flushes { flushed(value, width) } else { value }
}

fn canonical(value: Word, width: u32) -> Word {
    Word { bits: if is_nan(value.bits, width) { quiet_nan(width) } else { value.bits }, ..value }
}

/// Whether a division needs no scaling for this operand. The model of `V_DIV_SCALE` never scales, so
/// for other operands `V_DIV_FIXUP` gives the quotient that the scaled sequence would have found.
fn is_ordinary(value: Word, width: u32) -> bool {
    let magnitude = value.bits & low_bits(width - 1);
    let is_near_one = magnitude.abs_diff(one(width)) < one(width) / 4;
    if width == 16 { (1..infinity(16)).contains(&magnitude) } else { is_near_one }
}

/// Positive numbers are ordered as their bits are, and negative ones give 0. From gfx11 on, AMD's manuals
/// say that of -0 too. The earlier ones are silent, and LLVM folds it to itself, so there that sign is undefined.
fn clamped(value: Word, width: u32, float: &FloatContext) -> Word {
    let (bits, sign) = (value.bits & low_bits(width), 1 << (width - 1));
    if is_nan(bits, width) && float.mode & DX10_CLAMP == 0 {
        return value;
    }
    let result = mixed(if bits > infinity(width) { 0 } else { bits.min(one(width)) }, &[value], width);
    Word { undef: result.undef | if bits == sign && float.generation < 11 { sign } else { 0 }, ..result }
}
