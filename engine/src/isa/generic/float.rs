//! Generic operations on floats of 16, 32 and 64 bits. What LLVM IR leaves open is undefined: every bit of a
//! NaN that an operation makes, and in a mode that flushes, any result that has to do with a denormal.

use crate::mir::{FloatPredicate, MiFlags};
use crate::semantics::float::{infinity, is_nan, is_signalling};
use crate::semantics::{Bits, Cond, Context, FloatOp, Round, Word, low_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    Plain(FloatOp),
    /// A minimum or maximum that may treat a signalling NaN, and the two zeros, in either way.
    Loose(FloatOp),
    Unfused,
    Rounded(Round),
    ToInteger {
        signed: bool,
        round: Round,
        saturates: bool,
    },
    /// RISC-V's conversion, signed or not, in the rounding mode that the second source has the number of.
    ToWord(bool),
    Negate,
    Absolute,
    WithSign,
    /// The first source has the bits of a [`FloatPredicate`].
    Test,
    IsOfClass,
    /// RISC-V's `fclass`.
    ClassBit,
    /// `frexp`.
    Decompose,
    /// What a soft-float comparison returns: -1, 0 or 1, and this for a NaN.
    Sign {
        unordered: i8,
    },
    IsUnordered,
}

/// What a function's mode and an instruction's flags allow.
#[derive(Clone, Copy)]
pub(crate) struct FloatRules {
    pub flags: MiFlags,
    /// For singles, and for the other two precisions.
    pub flushes: [bool; 2],
}

fn is_zero(value: &Bits) -> bool {
    value.low().bits & low_bits(value.width() - 1) == 0
}

impl FloatRules {
    fn may_flush(&self, bits: u64, width: u32) -> bool {
        self.flushes[usize::from(width != 32)] && bits & infinity(width) == 0 && bits & low_bits(width - 1) != 0
    }

    pub fn makes_poison(&self, value: &Bits) -> bool {
        let (bits, width) = (value.low().bits, value.width());
        (self.flags.contains(MiFlags::NNAN) && is_nan(bits, width))
            || (self.flags.contains(MiFlags::NINF) && bits & low_bits(width - 1) == infinity(width))
    }

    /// Whether the flags make this operand or result poison, or let its sign go.
    pub fn leaves_open(&self, value: &Bits) -> bool {
        self.makes_poison(value) || (self.flags.contains(MiFlags::NSZ) && is_zero(value))
    }

    /// `op` on the first `floats` sources, and any integer after them.
    fn compute(&self, op: FloatOp, sources: &[Bits], floats: usize, width: u32, round: Round) -> Bits {
        let word = |at: usize| sources.get(at).map_or(Word::known(0), Bits::low);
        let context = Context { width: sources[0].width(), result_width: width, round, flags: self.flags };
        let result = Bits::new(width, op.apply([word(0), word(1), word(2)], context));
        let is_float = !matches!(op, FloatOp::Compare(_) | FloatOp::ToInt { .. } | FloatOp::Exponent | FloatOp::Class);
        let is_open = is_float && (is_nan(result.low().bits, width) || self.may_flush(result.low().bits, width));
        // With `contract`, LLVM turns `(y + 1) * x` into `y * x + x`, whose zero may have the other sign.
        let is_distributed = op == FloatOp::Mul && self.flags.contains(MiFlags::CONTRACT) && is_zero(&result);
        result.undefined_if(
            is_open
                || is_distributed
                || sources.iter().take(floats).any(|source| self.may_flush(source.low().bits, source.width())),
        )
    }
}

impl Float {
    /// Which sources are floats, and whether the first result is one.
    fn floats(self, count: usize) -> (std::ops::Range<usize>, bool) {
        use Float::*;
        match self {
            Plain(FloatOp::FromInt { .. }) => (0..0, true),
            Plain(FloatOp::Scale) => (0..1, true),
            ToInteger { .. } | ToWord(_) | IsOfClass | ClassBit => (0..1, false),
            Test => (1..count, false),
            Sign { .. } | IsUnordered => (0..count, false),
            _ => (0..count, true),
        }
    }

    /// Whether sources and a result of these widths have a model.
    pub fn fits(self, sources: &[u32], result: u32) -> bool {
        let (floats, gives_float) = self.floats(sources.len());
        let is_format = |width: &u32| [16, 32, 64].contains(width);
        let is_narrow = sources.iter().chain([&result]).all(|&width| width <= 64) && !sources.is_empty();
        is_narrow
            && sources.get(floats).is_some_and(|floats| floats.iter().all(is_format))
            && (!gives_float || is_format(&result))
    }

    /// The operation must [fit](Float::fits) the sources.
    pub fn apply(self, sources: &[Bits], [width, second_width]: [u32; 2], rules: &FloatRules) -> Option<[Bits; 2]> {
        use Float::*;
        let (a, b, floats) = (sources.first()?, sources.get(1), self.floats(sources.len()).0);
        let nearest = |op, sources: &[Bits]| rules.compute(op, sources, floats.len(), width, Round::NearestEven);
        let with_sign = |sign: Word| Bits::new(width, Word::known(1 << (width - 1)).select(sign, a.low()));
        let is_nan = |value: &Bits| is_nan(value.low().bits, value.width());
        let order = |pair: &[Bits]| {
            let holds = |cond| rules.compute(FloatOp::Compare(cond), pair, 2, 1, Round::NearestEven);
            let (less, equal) = (holds(Cond::Lt), holds(Cond::Eq));
            let outcome = match (less.count(), equal.count()) {
                _ if pair.iter().any(is_nan) => FloatPredicate::UNORDERED,
                (1, _) => FloatPredicate::LESS,
                (_, 1) => FloatPredicate::EQUAL,
                _ => FloatPredicate::GREATER,
            };
            (outcome, !less.is_defined())
        };
        let mut second = Bits::known(0, 0);
        let result = match self {
            Plain(FloatOp::Scale) => {
                let exponent = i64::try_from(b?.number(true)).ok()?.clamp(-1 << 20, 1 << 20);
                nearest(FloatOp::Scale, &[a.clone(), Bits::known(32, exponent as u64).undefined_if(!b?.is_defined())])
            }
            Plain(op) => nearest(op, sources),
            Loose(op) => {
                let (x, y) = (a.low().bits, b?.low().bits);
                let are_both_zeros = x != y && (x | y) & low_bits(width - 1) == 0;
                nearest(op, sources).undefined_if(are_both_zeros || is_signalling(x, width) || is_signalling(y, width))
            }
            Unfused => nearest(
                FloatOp::Add,
                &[nearest(FloatOp::Mul, &sources[..2.min(sources.len())]), sources.get(2)?.clone()],
            ),
            Rounded(round) => rules.compute(FloatOp::Integral, sources, 1, width, round),
            ToInteger { signed, round, saturates } => {
                let result = rules.compute(FloatOp::ToInt { signed }, sources, 1, width, round);
                let whole =
                    FloatOp::Integral.apply([a.low(); 3], Context { round, ..Context::exact(a.width(), a.width()) });
                let whole = f64::from_bits(FloatOp::Resize.apply([whole; 3], Context::exact(a.width(), 64)).bits);
                let limit = 2f64.powi(width as i32 - i32::from(signed));
                let result = if is_nan(a) { Bits::known(width, 0).undefined_if(!result.is_defined()) } else { result };
                result.poisoned_if(!saturates && !(if signed { -limit } else { 0.0 }..limit).contains(&whole))
            }
            ToWord(signed) => {
                let round = crate::isa::riscv::Rounding::FRM.get(b?.count() as usize).copied().unwrap_or_default();
                rules.compute(FloatOp::ToInt { signed }, sources, 1, 32, round).extended(width, true)
            }
            Negate => with_sign(!a.low()),
            Absolute => with_sign(Word::known(0)),
            WithSign => with_sign(b?.sign()),
            Test => {
                let (outcome, is_open) = order(sources.get(1..3)?);
                Bits::known(width, (a.count() as u8 & outcome.bits() != 0).into()).undefined_if(is_open)
            }
            Sign { unordered } => {
                let (outcome, is_open) = order(sources.get(..2)?);
                let signs = [(FloatPredicate::LESS, -1), (FloatPredicate::EQUAL, 0), (FloatPredicate::GREATER, 1)];
                Bits::known(width, signs.iter().find(|row| row.0 == outcome).map_or(unordered, |row| row.1) as u64)
                    .undefined_if(is_open)
            }
            IsUnordered => Bits::known(width, sources.iter().any(is_nan).into())
                .undefined_if(!sources.iter().all(Bits::is_defined)),
            IsOfClass | ClassBit => {
                let class = FloatOp::Class.apply([a.low(); 3], Context::exact(a.width(), 64));
                // In LLVM's masks the two NaNs come first.
                let is_member =
                    || Some((class.rearranged(|class| class << 2 & 0x3fc | class >> 8 & 3) & b?.low()).is_nonzero());
                Bits::new(width, if self == ClassBit { class } else { is_member()? })
            }
            Decompose => {
                let is_finite = a.low().bits & infinity(width) != infinity(width);
                second = rules
                    .compute(FloatOp::Exponent, sources, 1, second_width, Round::NearestEven)
                    .undefined_if(!is_finite);
                nearest(FloatOp::Fraction, sources)
            }
        };
        let is_poison =
            sources.iter().any(Bits::is_poison) || sources[floats].iter().any(|source| rules.leaves_open(source));
        Some([result.undefined_if(is_poison), second.undefined_if(is_poison)])
    }
}
