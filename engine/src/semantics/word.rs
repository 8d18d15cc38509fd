//! Up to 64 bits, each of which may be undefined.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// Concrete bits with a shadow. An undefined bit still has a concrete value: the garbage of this run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Word {
    pub bits: u64,
    pub undef: u64,
}

/// The low `width` bits set, for a width of 0 to 64.
pub(crate) const fn low_bits(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

impl Word {
    pub const fn known(bits: u64) -> Word {
        Word { bits, undef: 0 }
    }

    pub const fn undefined(garbage: u64) -> Word {
        Word { bits: garbage, undef: u64::MAX }
    }

    /// `bits`, all of them undefined if `tainted`.
    pub const fn known_unless(bits: u64, tainted: bool) -> Word {
        Word { bits, undef: if tainted { u64::MAX } else { 0 } }
    }

    /// The same bits, all of them undefined if `condition` holds.
    #[inline]
    pub const fn undefined_if(self, condition: bool) -> Word {
        if condition { Word::undefined(self.bits) } else { self }
    }

    /// Whether `actual` has another value in a bit that is defined here.
    pub const fn is_contradicted_by(self, actual: Word) -> bool {
        (self.bits ^ actual.bits) & !self.undef != 0
    }

    pub const fn is_defined(self) -> bool {
        self.undef == 0
    }

    /// Applies an operation that only moves bits, or brings in zeros, to the value and its shadow.
    pub fn rearranged(self, operation: impl Fn(u64) -> u64) -> Word {
        Word { bits: operation(self.bits), undef: operation(self.undef) }
    }

    pub fn zero_extend(self, width: u32) -> Word {
        self.rearranged(|bits| bits & low_bits(width))
    }

    /// For a width of 1 to 64.
    pub fn sign_extend(self, width: u32) -> Word {
        self.rearranged(|bits| (((bits << (64 - width)) as i64) >> (64 - width)) as u64)
    }

    /// A result in which each bit depends on the same and lower bits of the operands, as in a sum or a product.
    pub fn carried(bits: u64, a: Word, b: Word) -> Word {
        let undef = a.undef | b.undef;
        Word { bits, undef: undef | undef.wrapping_neg() }
    }

    /// Each bit from `ones` where `self` has 1, else from `zeros`.
    pub fn select(self, ones: Word, zeros: Word) -> Word {
        let pick = |a: u64, b: u64| (a & self.bits) | (b & !self.bits);
        let uncertain = self.undef & (ones.undef | zeros.undef | (ones.bits ^ zeros.bits));
        Word { bits: pick(ones.bits, zeros.bits), undef: pick(ones.undef, zeros.undef) | uncertain }
    }

    /// 1 if any bit is set, else 0. One defined set bit decides it.
    pub fn is_nonzero(self) -> Word {
        Word { bits: u64::from(self.bits != 0), undef: u64::from(self.undef != 0 && self.bits & !self.undef == 0) }
    }
}

impl BitAnd for Word {
    type Output = Word;

    fn bitand(self, other: Word) -> Word {
        let may_be_one = (self.bits | self.undef) & (other.bits | other.undef);
        Word { bits: self.bits & other.bits, undef: (self.undef | other.undef) & may_be_one }
    }
}

impl BitOr for Word {
    type Output = Word;

    fn bitor(self, other: Word) -> Word {
        !(!self & !other)
    }
}

impl BitXor for Word {
    type Output = Word;

    fn bitxor(self, other: Word) -> Word {
        Word { bits: self.bits ^ other.bits, undef: self.undef | other.undef }
    }
}

impl Not for Word {
    type Output = Word;

    fn not(self) -> Word {
        Word { bits: !self.bits, undef: self.undef }
    }
}

impl Word {
    /// The low `width` bits in hexadecimal, with `?` for a digit that has an undefined bit.
    pub fn hex(self, width: u32) -> String {
        let digit = |at: u32| match self.undef >> (4 * at) & 15 {
            0 => char::from_digit((self.bits >> (4 * at) & 15) as u32, 16).unwrap_or('?'),
            _ => '?',
        };
        "0x".chars().chain((0..width.div_ceil(4)).rev().map(digit)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every value of two bits, with every shadow.
    fn words() -> impl Iterator<Item = Word> {
        (0..16).map(|number| Word { bits: number % 4, undef: number / 4 })
    }

    /// The bits of the result that some choice of the undefined bits changes.
    fn varying(words: [Word; 3], operation: impl Fn([Word; 3]) -> Word) -> u64 {
        let with = |garbage: u64| {
            std::array::from_fn(|at| Word::known(words[at].bits ^ (garbage >> (2 * at) & words[at].undef)))
        };
        (0..64).fold(0, |varying, garbage| varying | (operation(with(garbage)).bits ^ operation(words).bits))
    }

    #[test]
    fn shadows_are_exact_for_logic_and_cover_carries() {
        let exact: [fn([Word; 3]) -> Word; 4] =
            [|[a, b, c]| (a & b) ^ c, |[a, b, _]| a | !b, |[a, b, c]| a.select(b, c), |[a, ..]| a.is_nonzero()];
        let product = |[a, b, _]: [Word; 3]| Word::carried(a.bits * b.bits, a, b);
        for triple in words().flat_map(|a| words().flat_map(move |b| words().map(move |c| [a, b, c]))) {
            for operation in exact {
                assert_eq!(operation(triple).undef, varying(triple, operation), "{triple:?}");
            }
            assert_eq!(varying(triple, product) & !product(triple).undef, 0, "{triple:?}");
        }
    }

    #[test]
    fn an_undefined_sign_spreads() {
        assert_eq!(Word { bits: 0x12, undef: 0x80 }.sign_extend(8).hex(16), "0x???2");
    }
}
