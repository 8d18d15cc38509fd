//! Floating-point operations, on `rustc_apfloat`. Exception flags are not modelled.
//!
//! Every NaN that an operation makes is the canonical one. A result that a
//! fast-math flag lets a pass change is undefined.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round as Direction, Status, StatusAnd};

use super::integer::{self, mixed};
use super::{Cond, Context, FloatOp, Round, Word, host, low_bits};
use crate::mir::MiFlags;

trait Format: Float + FloatConvert<BFloat> + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double> {}

impl<F: Float + FloatConvert<BFloat> + FloatConvert<Half> + FloatConvert<Single> + FloatConvert<Double>> Format for F {}

impl FloatOp {
    #[inline]
    pub fn apply(self, arguments: [Word; 3], context: Context) -> Word {
        match host::compute(self, arguments.map(|word| word.bits), context) {
            Some(bits) => {
                let result = mixed(bits, &arguments[..self.arity()], context.width);
                if matches!(self, FloatOp::Compare(_)) { result.zero_extend(1) } else { result }
            }
            None => self.in_software(arguments, context, false),
        }
    }

    pub(super) fn in_software(self, arguments: [Word; 3], mut context: Context, is_bfloat: bool) -> Word {
        // Only these can be approximated, or done with a reciprocal.
        if !matches!(self, FloatOp::Div | FloatOp::ReverseDiv | FloatOp::Sqrt) {
            context.flags -= MiFlags::AFN | MiFlags::ARCP;
        }
        match if matches!(self, FloatOp::FromInt { .. }) { context.result_width } else { context.width } {
            16 if is_bfloat => self.apply_as::<BFloat>(arguments, context, is_bfloat),
            16 => self.apply_as::<Half>(arguments, context, is_bfloat),
            32 => self.apply_as::<Single>(arguments, context, is_bfloat),
            _ => self.apply_as::<Double>(arguments, context, is_bfloat),
        }
    }

    /// How many arguments there are, apart from the exponent of [`FloatOp::Scale`].
    pub(super) fn arity(self) -> usize {
        match self {
            FloatOp::Canonicalize | FloatOp::Fraction | FloatOp::Exponent => 1,
            FloatOp::Sqrt | FloatOp::Integral | FloatOp::Scale => 1,
            FloatOp::Class | FloatOp::ToInt { .. } | FloatOp::FromInt { .. } | FloatOp::Resize => 1,
            FloatOp::MultiplyAdd(_) => 3,
            _ => 2,
        }
    }

    fn apply_as<F: Format>(self, words: [Word; 3], context: Context, is_bfloat: bool) -> Word {
        let values = words.map(|word| F::from_bits((word.bits & low_bits(F::BITS as u32)).into()));
        let ([a, b, _], round) = (values, direction(context.round));
        let inputs = if matches!(self, FloatOp::FromInt { .. }) { &[] } else { &values[..self.arity()] };
        let inputs_free = inputs.iter().any(|&value| leaves_freedom(context.flags, value));
        let finish = |(bits, free): (u64, bool)| {
            let result = mixed(bits, &words[..self.arity()], context.width);
            if free || inputs_free { Word::undefined(bits) } else { result }
        };
        let with_sign = |sign: Word| {
            let result = Word::known(1 << (F::BITS - 1)).select(sign, words[0]);
            if inputs_free { Word::undefined(result.bits) } else { result }
        };
        let result = match self {
            FloatOp::Add => a.add_r(b, round),
            FloatOp::Sub => a.sub_r(b, round),
            FloatOp::ReverseSub => b.sub_r(a, round),
            FloatOp::Mul => a.mul_r(b, round),
            FloatOp::Div => a.div_r(b, round),
            FloatOp::ReverseDiv => b.div_r(a, round),
            FloatOp::Sqrt => square_root(a, round),
            FloatOp::Integral => Status::OK.and(a.round_to_integral(round).value),
            FloatOp::Scale => {
                let scaled = a.scalbn_r((words[1].bits as i32).clamp(-1 << 16, 1 << 16), round);
                return finish(encode(Status::OK.and(scaled), context)).undefined_if(words[1].undef as u32 != 0);
            }
            FloatOp::MinNum | FloatOp::MaxNum if a.is_signaling() || b.is_signaling() => Status::OK.and(F::NAN),
            FloatOp::Minimum | FloatOp::Maximum if a.is_nan() || b.is_nan() => Status::OK.and(F::NAN),
            FloatOp::Min | FloatOp::MinNum | FloatOp::Minimum => Status::OK.and(extreme(a, b, Ordering::Less)),
            FloatOp::Max | FloatOp::MaxNum | FloatOp::Maximum => Status::OK.and(extreme(a, b, Ordering::Greater)),
            FloatOp::Rem => a.c_fmod(b),
            FloatOp::Canonicalize => Status::OK.and(a),
            FloatOp::Fraction => Status::OK.and(a.frexp(&mut 0)),
            FloatOp::Exponent => {
                return finish((if a.is_finite_non_zero() { i64::from(a.ilogb() + 1) as u64 } else { 0 }, false));
            }
            FloatOp::MultiplyAdd(fused) => {
                let [a, b, addend] = fused.arrange(values);
                let negated = |value: F, negate| if negate { -value } else { value };
                negated(a, fused.negate_product).mul_add_r(b, negated(addend, fused.negate_addend), round)
            }
            FloatOp::FromInt { signed } => {
                let read = if signed { integer::signed } else { integer::unsigned };
                F::from_i128_r(read(words[0], context.width), round)
            }
            FloatOp::CopySign => return with_sign(words[1]),
            FloatOp::CopyNegatedSign => return with_sign(!words[1]),
            FloatOp::XorSign => return with_sign(words[0] ^ words[1]),
            FloatOp::Compare(cond) => return finish((holds(cond, a.partial_cmp(&b)).into(), false)).zero_extend(1),
            FloatOp::Class => return finish((1 << class(a), false)),
            FloatOp::ToInt { signed } => return finish((to_integer(a, signed, context.result_width, round), false)),
            FloatOp::Resize => {
                return finish(match context.result_width {
                    16 if is_bfloat => encode::<BFloat>(a.convert_r(round, &mut false), context),
                    16 => encode::<Half>(a.convert_r(round, &mut false), context),
                    32 => encode::<Single>(a.convert_r(round, &mut false), context),
                    _ => encode::<Double>(a.convert_r(round, &mut false), context),
                });
            }
        };
        finish(encode(result, context))
    }
}

fn direction(round: Round) -> Direction {
    match round {
        Round::NearestEven => Direction::NearestTiesToEven,
        Round::NearestAway | Round::NearestUp => Direction::NearestTiesToAway,
        Round::Down => Direction::TowardNegative,
        Round::Up => Direction::TowardPositive,
        Round::TowardZero | Round::Odd => Direction::TowardZero,
    }
}

/// The bits of infinity in a format of 16, 32 or 64 bits.
#[inline]
pub(crate) fn infinity(width: u32) -> u64 {
    match width {
        16 => 0x7c00,
        32 => 0x7f80_0000,
        _ => 0x7ff << 52,
    }
}

/// The canonical NaN.
#[inline]
pub(crate) fn quiet_nan(width: u32) -> u64 {
    (infinity(width) | infinity(width) >> 1) & low_bits(width - 1)
}

#[inline]
pub(crate) fn is_nan(bits: u64, width: u32) -> bool {
    bits & low_bits(width - 1) > infinity(width)
}

#[inline]
pub(crate) fn is_signalling(bits: u64, width: u32) -> bool {
    is_nan(bits, width) && bits & quiet_nan(width) != quiet_nan(width)
}

/// A denormal becomes the zero of its sign.
#[inline]
pub(crate) fn flushed(value: Word, width: u32) -> Word {
    let bits = if value.bits & infinity(width) == 0 { value.bits & 1 << (width - 1) } else { value.bits };
    mixed(bits, &[value], width)
}

/// The bits of a result, and whether the flags allow others.
fn encode<F: Float>(StatusAnd { status, value }: StatusAnd<F>, context: Context) -> (u64, bool) {
    let inexact = status.contains(Status::INEXACT);
    let bits = if value.is_nan() { F::NAN } else { value }.to_bits() as u64;
    // Fusing changes nothing where nothing was rounded.
    let free = leaves_freedom(context.flags, value) || (inexact && context.flags.contains(MiFlags::CONTRACT));
    (bits | u64::from(inexact && context.round == Round::Odd), free)
}

/// Whether an operation with these flags, given or giving `value`, may be rewritten to give something else.
fn leaves_freedom<F: Float>(flags: MiFlags, value: F) -> bool {
    // Sums and products of small nonzero integers are exact in any order.
    let is_small_integer =
        || value.is_finite_non_zero() && value.is_integer() && value.ilogb() < F::PRECISION as i32 / 2;
    flags.intersects(MiFlags::AFN | MiFlags::ARCP)
        || (flags.contains(MiFlags::NNAN) && value.is_nan())
        || (flags.contains(MiFlags::NINF) && value.is_infinite())
        || (flags.contains(MiFlags::NSZ) && value.is_zero())
        || (flags.contains(MiFlags::REASSOC) && !is_small_integer())
}

#[inline]
pub(super) fn holds(cond: Cond, order: Option<Ordering>) -> bool {
    match cond {
        Cond::Eq => order.is_some_and(Ordering::is_eq),
        Cond::Ne => order.is_none_or(Ordering::is_ne),
        Cond::Lt | Cond::LtU => order.is_some_and(Ordering::is_lt),
        Cond::Le | Cond::LeU => order.is_some_and(Ordering::is_le),
        Cond::Gt | Cond::GtU => order.is_some_and(Ordering::is_gt),
        Cond::Ge | Cond::GeU => order.is_some_and(Ordering::is_ge),
    }
}

/// A NaN loses to any number, and -0 is less than +0.
fn extreme<F: Float>(a: F, b: F, wanted: Ordering) -> F {
    let order = a.partial_cmp(&b).map(|order| order.then(b.is_negative().cmp(&a.is_negative())));
    if b.is_nan() || order == Some(wanted) { a } else { b }
}

/// From 0 for negative infinity to 7 for positive infinity, then the signalling and the quiet NaN.
fn class<F: Float>(value: F) -> u32 {
    if value.is_nan() {
        return if value.is_signaling() { 8 } else { 9 };
    }
    let magnitude = u32::from(!value.is_zero()) + u32::from(value.is_normal()) + 2 * u32::from(value.is_infinite());
    if value.is_negative() { 3 - magnitude } else { 4 + magnitude }
}

/// Saturates, and takes a NaN for the largest value.
fn to_integer<F: Float>(value: F, signed: bool, width: u32, round: Direction) -> u64 {
    let limit = 1i128 << (width - u32::from(signed));
    let rounded = if value.is_nan() { limit } else { value.to_i128_r(127, round, &mut false).value };
    rounded.clamp(if signed { -limit } else { 0 }, limit - 1) as u64
}

/// Takes the integer root with two bits to spare and a sticky bit, which the conversion then rounds.
fn square_root<F: Float>(value: F, round: Direction) -> StatusAnd<F> {
    if value.is_negative() && !value.is_zero() {
        return Status::INVALID_OP.and(F::NAN);
    }
    if !value.is_finite_non_zero() {
        return Status::OK.and(value);
    }
    let precision = F::PRECISION as i32;
    let exponent = value.ilogb() + 1 - precision;
    let shift = precision + 4 + (exponent - precision).rem_euclid(2);
    let radicand = value.scalbn(-exponent).to_u128(64).value << shift;
    let root = radicand.isqrt();
    let sticky = u128::from(root * root != radicand);
    F::from_u128_r(root << 1 | sticky, round).map(|root| root.scalbn((exponent - shift) / 2 - 1))
}
