//! Generic operations on integers of any width.
//!
//! A value without a defined bit may be poison, so it spoils the whole result. Other undefined bits, such as
//! those of `G_ANYEXT`, are followed one by one through logic, shifts and extensions.

use num_bigint::BigInt;

use crate::mir::MiFlags;
use crate::semantics::{Bits, IntOp, UnaryOp, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    Any,
    Zero,
    Sign,
}

impl Extension {
    pub fn apply(self, value: &Bits, width: u32, garbage: Word) -> Bits {
        if self == Extension::Any {
            value.resized(width, garbage)
        } else {
            value.extended(width, self == Extension::Sign)
        }
    }
}

/// A `bool` says whether the operation is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Integer {
    Binary(IntOp),
    Shift(IntOp),
    /// RISC-V's operations on the low words, which no operand makes poison.
    OnWords(IntOp),
    CountInWord(UnaryOp),
    Unary {
        op: UnaryOp,
        rejects_zero: bool,
    },
    Resize(Extension),
    ExtendInRegister,
    AssertExtended(bool),
    AssertAligned,
    /// The first source is the number of an [`IntPredicate`](crate::mir::IntPredicate).
    Compare,
    Select,
    Absolute,
    /// With only one value, it is a rotation.
    Funnel {
        is_left: bool,
    },
    /// The second result says whether the first is inexact. A third source is a carry.
    Overflowing(IntOp, bool),
    Saturating(IntOp, bool),
    Average {
        signed: bool,
        rounds_up: bool,
    },
    Distance(bool),
    DivideWithRest(bool),
    /// -1, 0 or 1.
    Order(bool),
    /// The sources are a value, the lowest bit and a width.
    Field(bool),
    /// The second result is the bit above the first.
    WideMultiplyAdd(bool),
    Clamp {
        from_signed: bool,
        to_signed: bool,
    },
}

fn fits(number: &BigInt, width: u32, signed: bool) -> bool {
    Bits::of_number(width, number).number(signed) == *number
}

fn clamped(number: BigInt, width: u32, signed: bool) -> Bits {
    let limit = BigInt::from(1) << (width - u32::from(signed));
    Bits::of_number(width, &number.clamp(if signed { -&limit } else { BigInt::ZERO }, limit - 1))
}

fn is_signed(op: IntOp) -> bool {
    matches!(op, IntOp::Min | IntOp::Max | IntOp::MulH | IntOp::Div | IntOp::Rem | IntOp::Sra)
}

/// The result without any wrapping. `b` is no zero to divide by, and no amount beyond the width.
fn exact(op: IntOp, a: &Bits, b: &Bits, signed: bool) -> BigInt {
    let (x, y) = (a.number(signed), b.number(signed));
    match op {
        IntOp::Add => x + y,
        IntOp::Sub => x - y,
        IntOp::Mul => x * y,
        IntOp::MulH | IntOp::MulHU => (x * y) >> a.width(),
        IntOp::Min | IntOp::MinU => x.min(y),
        IntOp::Max | IntOp::MaxU => x.max(y),
        IntOp::Div | IntOp::DivU => x / y,
        IntOp::Rem | IntOp::RemU => x % y,
        IntOp::Shl => x << b.count(),
        _ => x >> b.count(),
    }
}

/// Whether the concrete bits break a promise in `flags`.
fn violates(op: IntOp, flags: MiFlags, a: &Bits, b: &Bits) -> bool {
    let concrete = |value: &Bits| Word::known(value.low().bits);
    if a.width() <= 64 {
        return op.may_violate(flags, concrete(a), concrete(b), a.width());
    }
    let wraps = |signed| {
        matches!(op, IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl)
            && !fits(&exact(op, a, b, signed), a.width(), signed)
    };
    let is_nonzero = |value: Bits| value.words().iter().any(|word| word.bits != 0);
    let loses_bits = || match op {
        IntOp::Srl | IntOp::Sra => is_nonzero(a.slice(0, b.count())),
        IntOp::Div | IntOp::DivU => exact(IntOp::Rem, a, b, is_signed(op)) != BigInt::ZERO,
        _ => false,
    };
    (flags.contains(MiFlags::NSW) && wraps(true))
        || (flags.contains(MiFlags::NUW) && wraps(false))
        || (flags.contains(MiFlags::EXACT) && loses_bits())
        || (flags.contains(MiFlags::DISJOINT) && is_nonzero(a.zip(b, |a, b| a & b)))
}

/// A broken flag makes the result poison, and undefined bits may have broken it.
fn flagged(result: Bits, op: IntOp, flags: MiFlags, a: &Bits, b: &Bits) -> Bits {
    if !flags.intersects(MiFlags::NSW | MiFlags::NUW | MiFlags::EXACT | MiFlags::DISJOINT) {
        return result;
    }
    result.poisoned_if(violates(op, flags, a, b)).undefined_if(!a.is_defined() || !b.is_defined())
}

/// Dividing by zero is undefined behaviour, but neither backend traps, and poison costs only one lane.
fn binary(op: IntOp, a: &Bits, b: &Bits, flags: MiFlags) -> Bits {
    let width = a.width();
    // A pointer's offset or mask may have another width.
    let b = &if b.width() == width {
        b.clone()
    } else {
        b.resized(width, if op == IntOp::And { !Word::known(0) } else { b.sign() })
    };
    if matches!(op, IntOp::Div | IntOp::DivU | IntOp::Rem | IntOp::RemU) {
        let overflows = || is_signed(op) && b.number(true) == BigInt::from(-1) && !fits(&-a.number(true), width, true);
        if b.count() == 0 || overflows() {
            return a.clone().poisoned_if(true);
        }
    }
    let result = match op {
        _ if width <= 64 => Bits::new(width, op.apply(a.low(), b.low(), width)),
        IntOp::And | IntOp::Or | IntOp::Xor => a.zip(b, |a, b| op.apply(a, b, 64)),
        _ => Bits::of_number(width, &exact(op, a, b, is_signed(op))).undefined_if(!a.is_defined() || !b.is_defined()),
    };
    flagged(result, op, flags, a, b)
}

fn shift(op: IntOp, a: &Bits, by: &Bits, flags: MiFlags) -> Bits {
    let (width, count) = (a.width(), by.count());
    if count >= width {
        return a.clone().poisoned_if(true);
    }
    let mut result = if op == IntOp::Shl {
        Bits::known(width, 0)
    } else {
        a.slice(count, width - count).extended(width, op == IntOp::Sra)
    };
    if op == IntOp::Shl {
        result.insert(count, a);
    }
    flagged(result.undefined_if(!by.is_defined()), op, flags, a, &Bits::known(width, count.into()))
}

fn unary(op: UnaryOp, a: &Bits, width: u32) -> Bits {
    let bits = (0..a.width()).map(|at| a.field(at, 1).bits);
    let count = match op {
        UnaryOp::LeadingZeros => bits.rev().take_while(|&bit| bit == 0).count(),
        UnaryOp::TrailingZeros => bits.take_while(|&bit| bit == 0).count(),
        UnaryOp::CountOnes => bits.filter(|&bit| bit != 0).count(),
        _ => {
            let (mut reversed, unit) = (a.clone(), if op == UnaryOp::ReverseBytes { 8 } else { 1 });
            (0..width / unit)
                .for_each(|at| reversed.set_field(width - unit * (at + 1), unit, a.field(unit * at, unit)));
            return reversed;
        }
    };
    Bits::known(width, count as u64).undefined_if(!a.is_defined())
}

fn compare(predicate: u64, a: &Bits, b: &Bits, flags: MiFlags) -> Bits {
    let flip = |value: &Bits, at: usize| {
        let is_highest = at + 1 == value.words().len() && predicate >= 6;
        value.words()[at].bits ^ u64::from(is_highest) << ((value.width() - 1) % 64)
    };
    let order = (0..a.words().len()).rev().map(|at| flip(a, at).cmp(&flip(b, at))).find(|order| order.is_ne());
    let order = order.unwrap_or(std::cmp::Ordering::Equal);
    let holds = match predicate {
        0 => order.is_eq(),
        1 => order.is_ne(),
        2 | 6 => order.is_gt(),
        3 | 7 => order.is_ge(),
        4 | 8 => order.is_lt(),
        _ => order.is_le(),
    };
    let differs_in_sign = flags.contains(MiFlags::SAME_SIGN) && a.sign().bits != b.sign().bits;
    Bits::known(1, holds.into()).poisoned_if(differs_in_sign).undefined_if(!a.is_defined() || !b.is_defined())
}

impl Integer {
    /// The results, of these widths, or `None` for sources that do not fit. The second is empty for most operations.
    pub fn apply(self, sources: &[Bits], widths: [u32; 2], flags: MiFlags, garbage: Word) -> Option<[Bits; 2]> {
        use Integer::*;
        let ([width, second_width], a) = (widths, sources.first()?);
        let (b, c) = (sources.get(1), sources.get(2));
        let is_vague = || !sources.iter().all(Bits::is_defined);
        let number = |number: BigInt| Bits::of_number(width, &number).undefined_if(is_vague());
        let flag = |holds: bool| Bits::known(second_width, holds.into()).undefined_if(is_vague());
        let mut second = Bits::known(0, 0);
        let result = match self {
            Select => {
                let chosen = if a.count() != 0 { b? } else { c? };
                // A wide condition is 0 or 1 on both backends.
                return Some([chosen.clone().poisoned_if(a.count() > 1).undefined_if(!a.is_defined()), second]);
            }
            Binary(op) => binary(op, a, b?, flags),
            Shift(op) => shift(op, a, b?, flags),
            OnWords(op) => Bits::new(32, op.apply(a.low(), b?.low(), 32)).extended(width, true),
            CountInWord(op) => unary(op, &a.slice(0, 32), width),
            Unary { op, rejects_zero } => unary(op, a, width).poisoned_if(rejects_zero && a.count() == 0),
            Resize(extension) => {
                let result = extension.apply(a, width, garbage);
                let loses = |flag, signed| {
                    flags.contains(flag) && width < a.width() && result.number(signed) != a.number(signed)
                };
                let is_broken = loses(MiFlags::NUW, false)
                    || loses(MiFlags::NSW, true)
                    || (flags.contains(MiFlags::NNEG) && a.sign().bits != 0);
                result
                    .poisoned_if(is_broken)
                    .undefined_if(flags.intersects(MiFlags::NUW | MiFlags::NSW | MiFlags::NNEG) && is_vague())
            }
            ExtendInRegister => a.slice(0, b?.count().min(width)).extended(width, true),
            AssertExtended(signed) => {
                a.clone().poisoned_if(a.slice(0, b?.count().min(width)).number(signed) != a.number(signed))
            }
            AssertAligned => a.clone().poisoned_if(!a.low().bits.is_multiple_of(b?.low().bits)),
            Compare => compare(a.low().bits, b?, c.filter(|c| c.width() == b.map_or(0, Bits::width))?, flags)
                .extended(width, false),
            Absolute => number(a.number(true).magnitude().clone().into()),
            Funnel { is_left } => {
                let (mut both, by) = (if c.is_some() { b? } else { a }.extended(2 * width, false), sources.last()?);
                both.insert(width, a);
                let count = u32::try_from(by.number(false) % width).ok()?;
                both.slice(if is_left { width - count } else { count }, width).undefined_if(!by.is_defined())
            }
            Overflowing(op, signed) => {
                let carry = BigInt::from(c.map_or(0, |carry| carry.low().bits & 1));
                let whole = exact(op, a, b?, signed) + if op == IntOp::Sub { -carry } else { carry };
                let is_vague = !a.is_defined() || !b?.is_defined() || c.is_some_and(|carry| carry.low().undef & 1 != 0);
                second = Bits::known(second_width, (!fits(&whole, width, signed)).into()).undefined_if(is_vague);
                Bits::of_number(width, &whole).undefined_if(is_vague)
            }
            Saturating(IntOp::Shl, _) if b?.count() >= width => a.clone().poisoned_if(true),
            Saturating(op, signed) => clamped(exact(op, a, b?, signed), width, signed).undefined_if(is_vague()),
            Average { signed, rounds_up } => number((exact(IntOp::Add, a, b?, signed) + u8::from(rounds_up)) >> 1),
            Distance(signed) => number(exact(IntOp::Sub, a, b?, signed).magnitude().clone().into()),
            DivideWithRest(signed) => {
                second = binary(if signed { IntOp::Rem } else { IntOp::RemU }, a, b?, MiFlags::empty());
                binary(if signed { IntOp::Div } else { IntOp::DivU }, a, b?, MiFlags::empty())
            }
            Order(signed) => number((a.number(signed).cmp(&b?.number(signed)) as i8).into()),
            Field(_) if c?.count() == 0 || b?.count().saturating_add(c?.count()) > width => a.clone().poisoned_if(true),
            Field(signed) => a
                .slice(b?.count(), c?.count())
                .extended(width, signed)
                .undefined_if(!b?.is_defined() || !c?.is_defined()),
            WideMultiplyAdd(signed) => {
                let whole = exact(IntOp::Mul, a, b?, signed) + c?.number(signed);
                second = flag(whole.bit(64));
                // The legalizer adds a value whose high half is undefined.
                let low = IntOp::Mul.apply(a.extended(64, signed).low(), b?.extended(64, signed).low(), 64);
                Bits::new(width, IntOp::Add.apply(low, c?.resized(64, garbage).low(), 64))
            }
            Clamp { from_signed, to_signed } => {
                clamped(a.number(from_signed), width, to_signed).undefined_if(is_vague())
            }
        };
        let is_poison = sources.iter().any(Bits::is_poison);
        Some([result.undefined_if(is_poison), second.undefined_if(is_poison)])
    }
}
