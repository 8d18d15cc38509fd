//! What each operation computes.

use super::{Column, FloatContext, FloatOp, Ty};
use crate::semantics::integer::{self, add, moved, mul, sub};
use crate::semantics::{Cond, IntOp, UnaryOp, Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Never,
    Lt,
    Eq,
    Le,
    Gt,
    Ne,
    Ge,
    Always,
}

/// A function of `a`, `b` and `c`. A source that the row lacks is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Move,
    Not,
    And,
    /// `a | b | c`.
    Or,
    /// `a ^ b ^ c`.
    Xor,
    Nand,
    Nor,
    Xnor,
    /// `a & !b`.
    AndNot,
    /// `a | !b`.
    OrNot,
    AndOr,
    /// Any function of three bits, by its truth table.
    Table(u8),
    /// `a + b + c`.
    Add,
    /// `a - b - c`.
    Sub,
    /// `a * b + c`.
    Mul,
    /// Bits 32 to 63 of `a * b`.
    MulHigh,
    /// Bit 64 of `a * b + c`.
    MulCarry,
    Shl,
    /// Arithmetic for a signed type.
    Shr,
    /// `(a << b) + c`. At 64 bits, a shift by more than 4 is unsupported, and so undefined.
    ShlAdd,
    /// `(a << n) + b`.
    ScaledAdd(u8),
    AddShl,
    ShlOr,
    XorAdd,
    Min,
    Max,
    Min3,
    Max3,
    Median,
    /// `max(min(a, b), c)`.
    MinMax,
    /// `min(max(a, b), c)`.
    MaxMin,
    /// `|a - b| + c`.
    Distance,
    /// `|a - b|` after the difference has wrapped to 32 bits.
    WrappedDistance,
    Compare(Relation),
    /// Whether `a > b`, but undefined if they are equal: the manuals differ on the SCC of `S_MAX` there.
    Exceeds,
    /// `b` if `c` is set, else `a`.
    Select,
    /// `c` bits of `a` from bit `b`.
    Extract,
    /// The same with the offset in the low half of `b` and the width in the high half.
    ExtractPacked,
    /// Each bit from `b` where `a` has 1, else from `c`.
    Insert,
    /// `a` ones from bit `b`.
    FieldMask,
    /// `a:b` shifted right by `c` units of this many bits.
    Align(u8),
    /// Each byte of `c` picks a byte of `a:b`.
    Permute,
    /// `b` with bit `a` made this.
    SetBit(bool),
    /// Whether bit `b` of `a` is this.
    TestBit(bool),
    /// A half of `a` below a half of `b`; `true` is the high half.
    Pack(bool, bool),
    /// The low dword of `a` below that of `b`.
    Join,
    ReverseBits,
    /// The number of such bits in `a`, plus `b`.
    Count(bool),
    /// Counts the ones of `a` that stand for lanes below lane `c`, plus `b`. Bit 0 of `a` is the lane given.
    CountBelow(u8),
    /// The position of the lowest such bit, or -1.
    Lowest(bool),
    /// How far from the top the first 1 is (for a signed type: the first bit unlike the sign), or -1.
    Leading,
    /// The sum of the products of the parts of `a` and `b` that have this many bits, plus `c`.
    Dot(u8),
    /// `a` below `b`, each saturated to 16 bits.
    PackSaturated,
    /// Sets all four bits of each group of four in `a` that has one set.
    WholeQuads,
    /// Between a double and an integer, without a clamp.
    Convert(FloatOp),
    Float {
        op: FloatOp,
        clamps: bool,
    },
}

impl Op {
    /// Computes `count` results from sources that are extended as their types say.
    /// Bits of a result above the destination's width matter only for sums and products.
    pub fn apply(self, ty: Ty, float: &FloatContext, [a, b, c]: [&Column; 3], count: usize, out: &mut Column) {
        // One loop for each operation, with the choice outside it.
        macro_rules! each {
            (|$a:pat_param, $b:pat_param, $c:pat_param| $result:expr) => {
                out.fill(count, |index| {
                    let ($a, $b, $c) = (a.get(index), b.get(index), c.get(index));
                    $result
                })
            };
        }
        let bits = ty.bits();
        let amount = |word: Word| integer::amount(word, bits);
        let shl = |value: Word, by: Word| IntOp::Shl.apply(value, amount(by), 64);
        match self {
            Op::Move => each!(|a, _, _| a),
            Op::Not => each!(|a, _, _| !a),
            Op::And => each!(|a, b, _| a & b),
            Op::Or => each!(|a, b, c| a | b | c),
            Op::Xor => each!(|a, b, c| a ^ b ^ c),
            Op::Nand => each!(|a, b, _| !(a & b)),
            Op::Nor => each!(|a, b, _| !(a | b)),
            Op::Xnor => each!(|a, b, _| !(a ^ b)),
            Op::AndNot => each!(|a, b, _| a & !b),
            Op::OrNot => each!(|a, b, _| a | !b),
            Op::AndOr => each!(|a, b, c| (a & b) | c),
            Op::Table(table) => each!(|a, b, c| look_up(table, a, b, c)),
            Op::Add => each!(|a, b, c| add(add(a, b), c)),
            Op::Sub => each!(|a, b, c| sub(sub(a, b), c)),
            Op::Mul => each!(|a, b, c| add(mul(a, b), c)),
            Op::MulHigh => each!(|a, b, _| mul(a, b).rearranged(|product| product >> 32)),
            Op::MulCarry => each!(|a, b, c| of_all([a, b, c], |[a, b, c]| mul_carry(ty, a, b, c))),
            Op::Shl => each!(|a, b, _| shl(a, b)),
            Op::Shr => each!(|a, b, _| shr(ty, a, amount(b))),
            Op::ShlAdd if bits == 64 => each!(|a, b, c| add(shl(a, b.undefined_if(b.bits > 4)), c)),
            Op::ShlAdd => each!(|a, b, c| add(shl(a, b), c)),
            Op::ScaledAdd(by) => each!(|a, b, _| add(a.rearranged(|a| a << by), b)),
            Op::AddShl => each!(|a, b, c| shl(add(a, b), c)),
            Op::ShlOr => each!(|a, b, c| shl(a, b) | c),
            Op::XorAdd => each!(|a, b, c| add(a ^ b, c)),
            Op::Min if ty == Ty::U64 => each!(|a, b, _| IntOp::MinU.apply(a, b, 64)),
            Op::Max if ty == Ty::U64 => each!(|a, b, _| IntOp::MaxU.apply(a, b, 64)),
            Op::Min => each!(|a, b, _| min(a, b)),
            Op::Max => each!(|a, b, _| max(a, b)),
            Op::Min3 => each!(|a, b, c| min(min(a, b), c)),
            Op::Max3 => each!(|a, b, c| max(max(a, b), c)),
            Op::Median => each!(|a, b, c| max(min(a, b), min(max(a, b), c))),
            Op::MinMax => each!(|a, b, c| max(min(a, b), c)),
            Op::MaxMin => each!(|a, b, c| min(max(a, b), c)),
            Op::Distance => each!(|a, b, c| add(sub(max(a, b), min(a, b)), c)),
            Op::WrappedDistance => each!(|a, b, _| of_all([sub(a, b)], |[d]| (d as i32).unsigned_abs().into())),
            Op::Compare(relation) => match (relation, ty.is_signed()) {
                (Relation::Never, _) => each!(|_, _, _| Word::known(0)),
                (Relation::Always, _) => each!(|_, _, _| Word::known(1)),
                (Relation::Eq, _) => each!(|a, b, _| Cond::Eq.test(a, b, 64)),
                (Relation::Ne, _) => each!(|a, b, _| Cond::Ne.test(a, b, 64)),
                (Relation::Lt, _) => each!(|a, b, _| less(ty, a, b)),
                (Relation::Gt, _) => each!(|a, b, _| less(ty, b, a)),
                (Relation::Le, _) => each!(|a, b, _| less(ty, b, a) ^ Word::known(1)),
                (Relation::Ge, _) => each!(|a, b, _| less(ty, a, b) ^ Word::known(1)),
            },
            Op::Exceeds => each!(|a, b, _| less(ty, b, a).undefined_if(a.bits == b.bits)),
            Op::Select => each!(|a, b, c| c.sign_extend(1).select(b, a)),
            Op::Extract => each!(|a, b, c| extract(ty, a, amount(b), amount(c))),
            Op::ExtractPacked => each!(|a, b, _| extract(ty, a, amount(b), b.rearranged(|b| b >> 16 & 0x7f))),
            Op::Insert => each!(|a, b, c| a.select(b, c)),
            Op::FieldMask => each!(|a, b, _| shl(!shl(Word::known(u64::MAX), a), b)),
            Op::Align(unit) => each!(|a, b, c| shr(ty, join(b, a), amount(c.rearranged(|c| c << unit.ilog2())))),
            Op::Permute => each!(|a, b, c| moved(join(b, a), c, permute) | of_all([c], |[c]| constant_bytes(c))),
            Op::SetBit(bit) => each!(|a, b, _| shl(Word::known(1), a).select(spread(bit), b)),
            Op::TestBit(bit) => each!(|a, b, _| (shr(ty, a, amount(b)) ^ spread(!bit)).zero_extend(1)),
            Op::Pack(high_a, high_b) => each!(|a, b, _| half(a, high_a) | half(b, high_b).rearranged(|b| b << 16)),
            Op::Join => each!(|a, b, _| join(a, b)),
            Op::ReverseBits => each!(|a, _, _| a.rearranged(|a| a.reverse_bits() >> (64 - bits))),
            Op::Count(bit) => each!(|a, b, _| add(count_ones((a ^ spread(!bit)).zero_extend(bits)), b)),
            Op::CountBelow(first) => {
                each!(|a, b, c| add(count_ones(a.zero_extend((c.bits as u32).saturating_sub(first.into()))), b));
            }
            Op::Lowest(bit) => each!(|a, _, _| position((a ^ spread(!bit)).zero_extend(bits), u64::trailing_zeros)),
            Op::Leading => each!(|a, _, _| {
                let sign = if ty.is_signed() { shr(ty, a, Word::known(63)) } else { Word::known(0) };
                position((a ^ sign).rearranged(|a| a << (64 - bits)), u64::leading_zeros)
            }),
            Op::Dot(part) => each!(|a, b, c| {
                let field = |value, at| extract(ty, value, Word::known(at), Word::known(part.into()));
                (0..32).step_by(part.into()).fold(c, |sum, at| add(sum, mul(field(a, at), field(b, at))))
            }),
            Op::PackSaturated => {
                let narrow = if ty.is_signed() { Ty::I16 } else { Ty::U16 };
                let saturated = |value| of_all([value], |[value]| narrow.saturate(value as i64) as u64);
                each!(|a, b, _| IntOp::Pack(16).apply(saturated(a), saturated(b), 32))
            }
            Op::WholeQuads => each!(|a, _, _| a.rearranged(whole_quads)),
            Op::Convert(op) => each!(|a, b, c| op.apply(ty, false, float, [a, b, c])),
            Op::Float { op, clamps } => each!(|a, b, c| op.apply(ty, clamps, float, [a, b, c])),
        }
    }

    /// With two sources, the operation that flags such as `nsw` speak of.
    pub fn flagged(self) -> Option<IntOp> {
        Some(match self {
            Op::Add => IntOp::Add,
            Op::Sub => IntOp::Sub,
            Op::Mul => IntOp::Mul,
            Op::Shl => IntOp::Shl,
            Op::Shr => IntOp::Srl,
            Op::Or => IntOp::Or,
            _ => return None,
        })
    }
}

#[inline]
fn less(ty: Ty, a: Word, b: Word) -> Word {
    if ty.is_signed() { Cond::Lt.test(a, b, 64) } else { Cond::LtU.test(a, b, 64) }
}

fn as_number(ty: Ty, bits: u64) -> i128 {
    let bits = ty.extend(Word::known(bits)).bits;
    if ty.is_signed() { (bits as i64).into() } else { bits.into() }
}

/// A result that any undefined bit spoils.
#[inline]
fn of_all<const N: usize>(words: [Word; N], function: impl Fn([u64; N]) -> u64) -> Word {
    integer::mixed(function(words.map(|word| word.bits)), &words, 64)
}

pub(crate) fn whole_quads(lanes: u64) -> u64 {
    ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111_1111_1111_1111) * 15
}

fn spread(bit: bool) -> Word {
    Word::known(u64::from(bit).wrapping_neg())
}

fn mul_carry(ty: Ty, a: u64, b: u64, c: u64) -> u64 {
    let wide = if ty.is_signed() { Ty::I64 } else { Ty::U64 };
    ((as_number(ty, a) * as_number(ty, b) + as_number(wide, c)) >> 64) as u64 & 1
}

/// Extended values of fewer than 64 bits compare as signed.
#[inline]
fn min(a: Word, b: Word) -> Word {
    IntOp::Min.apply(a, b, 64)
}

#[inline]
fn max(a: Word, b: Word) -> Word {
    IntOp::Max.apply(a, b, 64)
}

#[inline]
fn shr(ty: Ty, value: Word, by: Word) -> Word {
    if ty.is_signed() { IntOp::Sra.apply(value, by, 64) } else { IntOp::Srl.apply(value, by, 64) }
}

fn extract(ty: Ty, value: Word, offset: Word, width: Word) -> Word {
    moved(shr(ty, value, offset), width, |field, width| match width.min(64) as u32 {
        width @ 1.. if ty.is_signed() => Word::known(field).sign_extend(width).bits,
        width => field & low_bits(width),
    })
}

fn look_up(table: u8, a: Word, b: Word, c: Word) -> Word {
    let by_c = |row: u8| c.select(spread(table >> (row + 1) & 1 != 0), spread(table >> row & 1 != 0));
    a.select(b.select(by_c(6), by_c(4)), b.select(by_c(2), by_c(0)))
}

fn half(value: Word, high: bool) -> Word {
    value.rearranged(|value| value >> (16 * u32::from(high)) & 0xffff)
}

fn join(low: Word, high: Word) -> Word {
    IntOp::Pack(32).apply(low, high, 64)
}

/// Selectors 0 to 7 pick a byte, and 8 to 11 the sign of a 16-bit word. The others give 0 here.
fn permute(bytes: u64, selectors: u64) -> u64 {
    let pick = |selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 15)) as u8 & 1).wrapping_neg(),
        _ => 0,
    };
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(pick)).into()
}

/// Selectors from 13 give a byte of ones.
fn constant_bytes(selectors: u64) -> u64 {
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(|selector| if selector > 12 { 0xff } else { 0 })).into()
}

fn count_ones(value: Word) -> Word {
    UnaryOp::CountOnes.apply(value, 64)
}

fn position(value: Word, find: fn(u64) -> u32) -> Word {
    of_all([value], |[value]| if value == 0 { u64::MAX } else { find(value).into() })
}
