//! Integer and floating-point operations on values with undefined bits. It knows no target.
//!
//! Integers have any width from 1 to 64 bits, or as [`Bits`] any width at all, and floats 16, 32 or 64. A result that breaks a flag
//! such as `nsw`, or that a fast-math flag lets a pass change, is undefined, which stands for poison too.

mod atomic;
mod bits;
mod fixed;
pub(crate) mod float;
mod float_mode;
mod host;
pub(crate) mod integer;
#[cfg(test)]
mod tests;
mod word;

pub(crate) use atomic::AtomicOp;
pub(crate) use bits::Bits;
pub(crate) use float_mode::FloatMode;
pub(crate) use word::{Word, low_bits};

use crate::mir::MiFlags;

/// How a result that cannot be represented is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Round {
    #[default]
    NearestEven,
    NearestAway,
    /// Ties go toward positive infinity. Only for fixed point.
    NearestUp,
    TowardZero,
    Down,
    Up,
    /// Toward zero, with the lowest bit set if anything was lost.
    Odd,
}

/// All that an operation depends on besides its arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    /// How many low bits of each argument count.
    pub width: u32,
    pub result_width: u32,
    pub round: Round,
    pub flags: MiFlags,
}

impl Context {
    /// Without flags, and rounding to nearest.
    pub fn exact(width: u32, result_width: u32) -> Context {
        Context { width, result_width, round: Round::NearestEven, flags: MiFlags::empty() }
    }
}

impl Op {
    /// Only the low `result_width` bits of the result count. A violated flag leaves them undefined.
    #[inline]
    pub fn apply(self, [a, b, c]: [Word; 3], context: Context) -> Word {
        let width = context.width;
        match self {
            Op::Move => a,
            Op::Merge => c.sign_extend(1).select(b, a),
            Op::Int(op) if context.flags.is_empty() => op.apply(a, b, width),
            Op::Int(op) => {
                let result = op.apply(a, b, width);
                if op.may_violate(context.flags, a, b, width) { Word::undefined(result.bits) } else { result }
            }
            Op::Unary(op) => op.apply(a, width),
            Op::Compare(cond) => cond.test(a, b, width),
            Op::MultiplyAdd(fused) => integer::multiply_add(fused, [a, b, c]),
            Op::Carry { subtract, out } => integer::carry([a, b, c], subtract, out, width),
            Op::Fixed(op) => op.apply(a, b, context),
            Op::Float(op) => op.apply([a, b, c], context),
            Op::Bfloat(op) => op.apply_in(FloatMode { is_bfloat: true, ..FloatMode::default() }, [a, b, c], context),
            Op::Estimate(which) => integer::made_up(which, a, width),
        }
    }

    /// Whether it works at the width of its source even where the result is wider.
    pub fn is_conversion(self) -> bool {
        matches!(self.float(), Some(FloatOp::ToInt { .. } | FloatOp::FromInt { .. } | FloatOp::Resize))
    }

    pub fn float(self) -> Option<FloatOp> {
        if let Op::Float(op) | Op::Bfloat(op) = self { Some(op) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// The first argument, extended or truncated.
    Move,
    /// The second argument if the third is 1, else the first.
    Merge,
    Int(IntOp),
    Unary(UnaryOp),
    Compare(Cond),
    MultiplyAdd(Fused),
    /// A sum or difference with the third argument as carry or borrow: its value, or the carry `out` of it.
    Carry {
        subtract: bool,
        out: bool,
    },
    Fixed(FixedOp),
    Float(FloatOp),
    /// The same where 16 bits are a `bfloat`.
    Bfloat(FloatOp),
    /// An approximation by table, which no pass computes for itself. Any function of the argument will do for it.
    Estimate(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IntOp {
    Add,
    Sub,
    ReverseSub,
    And,
    Or,
    Xor,
    AndNot,
    OrNot,
    Nand,
    Nor,
    Xnor,
    Shl,
    Srl,
    Sra,
    Rol,
    Ror,
    Min,
    Max,
    MinU,
    MaxU,
    Mul,
    MulH,
    MulHU,
    MulHSU,
    Div,
    DivU,
    Rem,
    RemU,
    /// `(a << n) + b`.
    ShiftAdd(u8),
    /// The same of the low 32 bits of `a`.
    ShiftAddWord(u8),
    /// The low 32 bits of `a`, shifted left.
    ShlWord,
    BitSet,
    BitClear,
    BitInvert,
    BitExtract,
    /// The low `n` bits of `a`, and above them those of `b`.
    Pack(u8),
    ZeroIfZero,
    ZeroIfNonzero,
    /// The bits of the carry-less product from bit 0, from the width, and from one below the width.
    CarrylessMul,
    CarrylessMulHigh,
    CarrylessMulReversed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SignExtend(u8),
    ZeroExtend(u8),
    ReverseBytes,
    ReverseBits,
    ReverseBitsInBytes,
    /// Bits 32 to 63.
    HighWord,
    OrWithinBytes,
    /// A shift to the left by 12.
    Upper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    LtU,
    GeU,
    Le,
    Gt,
    LeU,
    GtU,
}

impl Cond {
    /// The conditions that need no swap of their operands: each, and then its negation.
    pub const CODES: [Cond; 6] = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Ge, Cond::LtU, Cond::GeU];
}

/// A multiply-add of three arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fused {
    /// Which argument is added: the first or the last. The other two are multiplied.
    pub addend: u8,
    pub negate_product: bool,
    pub negate_addend: bool,
}

impl Fused {
    /// The two factors, then the addend.
    fn arrange<T>(self, [a, b, c]: [T; 3]) -> [T; 3] {
        if self.addend == 0 { [b, c, a] } else { [a, b, c] }
    }
}

/// Fixed-point arithmetic, which saturates or rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FixedOp {
    Saturating {
        subtract: bool,
        signed: bool,
    },
    Averaging {
        subtract: bool,
        signed: bool,
    },
    FractionalMul,
    /// A rounding shift to the right, saturated to the width of the result.
    Scale {
        signed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FloatOp {
    Add,
    Sub,
    ReverseSub,
    Mul,
    Div,
    ReverseDiv,
    Sqrt,
    /// IEEE's `minimumNumber`: any NaN loses to a number. In all of these, -0 is less than +0.
    Min,
    Max,
    /// IEEE's older `minNum`: a quiet NaN loses to a number, and a signalling one gives NaN.
    MinNum,
    MaxNum,
    /// IEEE's `minimum`: any NaN gives NaN.
    Minimum,
    Maximum,
    /// C's `fmod`, which is exact.
    Rem,
    /// The argument, with any NaN made the canonical one.
    Canonicalize,
    /// The two results of C's `frexp`. Infinity and NaN are their own fractions, with the exponent 0.
    Fraction,
    Exponent,
    CopySign,
    CopyNegatedSign,
    XorSign,
    Compare(Cond),
    Class,
    MultiplyAdd(Fused),
    ToInt {
        signed: bool,
    },
    FromInt {
        signed: bool,
    },
    /// To another precision.
    Resize,
    /// To an integer value, in the same precision.
    Integral,
    /// The first argument times two to the power of the second, a signed integer of 32 bits.
    Scale,
}
