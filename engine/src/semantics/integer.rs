//! Integer operations. The shadow is exact through logic, shifts and selects.

use super::{Cond, Fused, IntOp, UnaryOp, Word, low_bits};
use crate::mir::MiFlags;

pub(super) fn signed(value: Word, width: u32) -> i128 {
    (value.sign_extend(width).bits as i64).into()
}

pub(super) fn unsigned(value: Word, width: u32) -> i128 {
    (value.bits & low_bits(width)).into()
}

/// A result in which any bit may depend on any of the low `width` bits of the arguments.
#[inline]
pub(crate) fn mixed(bits: u64, arguments: &[Word], width: u32) -> Word {
    Word::known_unless(bits, arguments.iter().any(|argument| argument.undef & low_bits(width) != 0))
}

#[inline]
pub(crate) fn add(a: Word, b: Word) -> Word {
    Word::carried(a.bits.wrapping_add(b.bits), a, b)
}

#[inline]
pub(crate) fn sub(a: Word, b: Word) -> Word {
    Word::carried(a.bits.wrapping_sub(b.bits), a, b)
}

#[inline]
pub(crate) fn mul(a: Word, b: Word) -> Word {
    Word::carried(a.bits.wrapping_mul(b.bits), a, b)
}

/// `b` as a shift amount, which counts modulo the width.
#[inline]
pub(crate) fn amount(b: Word, width: u32) -> Word {
    if width.is_power_of_two() {
        b & Word::known(u64::from(width - 1))
    } else {
        mixed((b.bits & low_bits(width)) % u64::from(width), &[b], width)
    }
}

/// The bits of `value`, moved as `control` says.
#[inline]
pub(crate) fn moved(value: Word, control: Word, function: impl Fn(u64, u64) -> u64) -> Word {
    value.rearranged(|value| function(value, control.bits)).undefined_if(!control.is_defined())
}

impl IntOp {
    /// Inlined, so that a loop over lanes with a constant `self` has no choice left in it.
    #[inline(always)]
    pub fn apply(self, a: Word, b: Word, width: u32) -> Word {
        macro_rules! by_amount {
            ($operation:expr) => {{
                let amount = amount(b, width);
                ($operation)(amount.bits as u32).undefined_if(!amount.is_defined())
            }};
        }
        let rotate_left = |by: u32| a.zero_extend(width).rearranged(|bits| bits << by | bits >> ((width - by) % width));
        let whole = |value: i128| mixed(value as u64, &[a, b], width);
        let (s, u) = (|value| signed(value, width), |value| unsigned(value, width));
        let if_nonzero = || b.is_nonzero().sign_extend(1);
        match self {
            IntOp::Add => add(a, b),
            IntOp::Sub => sub(a, b),
            IntOp::ReverseSub => sub(b, a),
            IntOp::Mul => mul(a, b),
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::AndNot => a & !b,
            IntOp::OrNot => a | !b,
            IntOp::Nand => !(a & b),
            IntOp::Nor => !(a | b),
            IntOp::Xnor => !(a ^ b),
            IntOp::Shl => by_amount!(|by: u32| a.rearranged(|bits| bits << by)),
            IntOp::Srl => by_amount!(|by: u32| a.zero_extend(width).rearranged(|bits| bits >> by)),
            IntOp::Sra => by_amount!(|by: u32| a.sign_extend(width).rearranged(|bits| (bits as i64 >> by) as u64)),
            IntOp::Rol => by_amount!(rotate_left),
            IntOp::Ror => by_amount!(|by: u32| rotate_left((width - by) % width)),
            IntOp::Min => whole(s(a).min(s(b))),
            IntOp::Max => whole(s(a).max(s(b))),
            IntOp::MinU => whole(u(a).min(u(b))),
            IntOp::MaxU => whole(u(a).max(u(b))),
            IntOp::MulH => whole((s(a) * s(b)) >> width),
            IntOp::MulHU => whole(u(a).wrapping_mul(u(b)) >> width),
            IntOp::MulHSU => whole((s(a) * u(b)) >> width),
            IntOp::Div => whole(s(a).checked_div(s(b)).unwrap_or(-1)),
            IntOp::DivU => whole(u(a).checked_div(u(b)).unwrap_or(-1)),
            IntOp::Rem => whole(s(a).checked_rem(s(b)).unwrap_or(s(a))),
            IntOp::RemU => whole(u(a).checked_rem(u(b)).unwrap_or(u(a))),
            IntOp::ShiftAdd(by) => add(a.rearranged(|bits| bits << by), b),
            IntOp::ShiftAddWord(by) => add(a.zero_extend(32).rearranged(|bits| bits << by), b),
            IntOp::ShlWord => by_amount!(|by: u32| a.zero_extend(32).rearranged(|bits| bits << by)),
            IntOp::BitSet => by_amount!(|at: u32| a | Word::known(1 << at)),
            IntOp::BitClear => by_amount!(|at: u32| a & !Word::known(1 << at)),
            IntOp::BitInvert => by_amount!(|at: u32| a ^ Word::known(1 << at)),
            IntOp::BitExtract => by_amount!(|at: u32| a.rearranged(|bits| bits >> at & 1)),
            IntOp::Pack(half) => {
                a.zero_extend(half.into()) | b.zero_extend(half.into()).rearranged(|bits| bits << half)
            }
            IntOp::ZeroIfZero => a & if_nonzero(),
            IntOp::ZeroIfNonzero => a & !if_nonzero(),
            IntOp::CarrylessMul => whole(carryless(u(a), u(b))),
            IntOp::CarrylessMulHigh => whole(carryless(u(a), u(b)) >> width),
            IntOp::CarrylessMulReversed => whole(carryless(u(a), u(b)) >> (width - 1)),
        }
    }

    /// Whether some values of the undefined bits break a promise in `flags`.
    pub fn may_violate(self, flags: MiFlags, a: Word, b: Word, width: u32) -> bool {
        if !flags.intersects(MiFlags::NSW | MiFlags::NUW | MiFlags::EXACT | MiFlags::DISJOINT) {
            return false;
        }
        let scale = 1i128 << amount(b, width).bits;
        let wraps = |read: fn(Word, u32) -> i128| {
            let (x, y) = (read(a, width), read(b, width));
            let exact = match self {
                IntOp::Add => Some(x + y),
                IntOp::Sub => Some(x - y),
                IntOp::ReverseSub => Some(y - x),
                IntOp::Mul => x.checked_mul(y),
                IntOp::Shl => x.checked_mul(scale),
                IntOp::ShiftAdd(by) => Some((x << by) + y),
                _ => return false,
            };
            exact.is_none_or(|exact| read(Word::known(exact as u64), width) != exact)
        };
        let loses_bits = || match self {
            IntOp::Srl | IntOp::Sra => unsigned(a, width) % scale != 0,
            IntOp::Div => signed(a, width).checked_rem(signed(b, width)) != Some(0),
            IntOp::DivU => unsigned(a, width).checked_rem(unsigned(b, width)) != Some(0),
            _ => false,
        };
        (a.undef | b.undef) & low_bits(width) != 0
            || (flags.contains(MiFlags::NSW) && wraps(signed))
            || (flags.contains(MiFlags::NUW) && wraps(unsigned))
            || (flags.contains(MiFlags::EXACT) && loses_bits())
            || (flags.contains(MiFlags::DISJOINT) && a.bits & b.bits & low_bits(width) != 0)
    }
}

impl UnaryOp {
    #[inline]
    pub fn apply(self, a: Word, width: u32) -> Word {
        let bits = a.bits & low_bits(width);
        // A count of up to 64 has seven bits.
        let count = |count: u32| mixed(count.into(), &[a], width).zero_extend(7);
        let nonzero_bytes =
            |bits: u64| u64::from_le_bytes(bits.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xff }));
        match self {
            UnaryOp::LeadingZeros => count(bits.leading_zeros() - (64 - width)),
            UnaryOp::TrailingZeros => count(bits.trailing_zeros().min(width)),
            UnaryOp::CountOnes => count(bits.count_ones()),
            UnaryOp::SignExtend(from) => a.sign_extend(from.into()),
            UnaryOp::ZeroExtend(from) => a.zero_extend(from.into()),
            UnaryOp::ReverseBytes => a.rearranged(|bits| bits.swap_bytes() >> (64 - width)),
            UnaryOp::ReverseBits => a.rearranged(|bits| bits.reverse_bits() >> (64 - width)),
            UnaryOp::HighWord => a.rearranged(|bits| bits >> 32),
            UnaryOp::ReverseBitsInBytes => a.rearranged(|bits| bits.reverse_bits().swap_bytes()),
            UnaryOp::OrWithinBytes => a.rearranged(nonzero_bytes),
            UnaryOp::Upper => a.rearranged(|bits| bits << 12),
        }
    }
}

impl Cond {
    /// 1 or 0.
    #[inline(always)]
    pub fn test(self, a: Word, b: Word, width: u32) -> Word {
        let differs = || (a ^ b).zero_extend(width).is_nonzero();
        let (s, u) = (|value: Word| value.sign_extend(width).bits as i64, |value: Word| value.bits & low_bits(width));
        let holds = match self {
            Cond::Eq => return differs() ^ Word::known(1),
            Cond::Ne => return differs(),
            Cond::Lt => s(a) < s(b),
            Cond::Ge => s(a) >= s(b),
            Cond::Le => s(a) <= s(b),
            Cond::Gt => s(a) > s(b),
            Cond::LtU => u(a) < u(b),
            Cond::GeU => u(a) >= u(b),
            Cond::LeU => u(a) <= u(b),
            Cond::GtU => u(a) > u(b),
        };
        mixed(holds.into(), &[a, b], width).zero_extend(1)
    }
}

pub(super) fn multiply_add(fused: Fused, arguments: [Word; 3]) -> Word {
    let [a, b, addend] = fused.arrange(arguments);
    if fused.negate_product { sub(addend, mul(a, b)) } else { add(addend, mul(a, b)) }
}

pub(super) fn carry([a, b, carry]: [Word; 3], subtract: bool, out: bool, width: u32) -> Word {
    let step = if subtract { sub } else { add };
    if !out {
        return step(step(a, b), carry);
    }
    let rest = unsigned(b, width) + unsigned(carry, 1);
    let exact = unsigned(a, width) + if subtract { -rest } else { rest };
    mixed((exact >> width != 0).into(), &[a, b, carry], width)
}

fn carryless(a: i128, b: i128) -> i128 {
    (0..64).filter(|at| b >> at & 1 != 0).fold(0, |product, at| product ^ a << at)
}

/// One of many arbitrary functions of the low `width` bits of `a`.
pub(crate) fn made_up(which: u8, a: Word, width: u32) -> Word {
    let product = ((a.bits & low_bits(width)) ^ !u64::from(which) << 7).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed(product >> (64 - width), &[a], width)
}
