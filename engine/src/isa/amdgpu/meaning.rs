//! What each operation computes.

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
    /// `(a << b) + c`.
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
    /// Counts the ones of `a` that stand for lanes below this one, plus `b`. Bit 0 of `a` is the lane given.
    CountBelow(u8),
    /// The position of the lowest such bit, or -1.
    Lowest(bool),
    /// How far from the top the first 1 is (for a signed type: the first bit unlike the sign), or -1.
    Leading,
    /// Truncates and saturates to 32 bits, signed or not.
    FromF64(bool),
    ToF64,
}
