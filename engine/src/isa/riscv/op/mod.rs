//! What an instruction computes from one element of each source. Scalars and vectors share these.

mod fixed;
mod float;
mod integer;

use crate::isa::Word;
use crate::mir::MiFlags;

/// All that an operation depends on besides its arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    /// How many low bits of each argument count.
    pub width: u32,
    pub result_width: u32,
    /// A value of `frm` or `vxrm`, or [`Context::ROUND_TO_ODD`].
    pub mode: u8,
    pub flags: MiFlags,
}

impl Context {
    pub const ROUND_TOWARD_ZERO: u8 = 1;
    pub const ROUND_TO_ODD: u8 = 8;

    pub fn exact(width: u32, result_width: u32) -> Context {
        Context { width, result_width, mode: 0, flags: MiFlags::empty() }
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
        }
    }

    /// Whether it works at the width of its source even where the result is wider.
    pub fn is_conversion(self) -> bool {
        matches!(self, Op::Float(FloatOp::ToInt { .. } | FloatOp::FromInt { .. } | FloatOp::Resize))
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    SignExtend(u8),
    ZeroExtend(u8),
    ReverseBytes,
    ReverseBitsInBytes,
    OrWithinBytes,
    /// `LUI`'s shift by 12.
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
    /// The conditions of branches and selects, in the order of their condition codes.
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

/// Fixed-point arithmetic, which saturates or rounds by `vxrm`.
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
    Min,
    Max,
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
}

/// Where an instruction's rounding mode comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    /// Its result is exact.
    None,
    /// An operand: 0 to 4, or 7 for the mode in `frm`.
    Frm,
    /// An operand from 0 to 3, which a later pass writes to `vxrm`.
    Vxrm,
    TowardZero,
    ToOdd,
}

impl Rounding {
    pub fn has_operand(self) -> bool {
        matches!(self, Rounding::Frm | Rounding::Vxrm)
    }
}
