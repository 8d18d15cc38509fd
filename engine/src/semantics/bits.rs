//! Values of any width, each bit of which may be undefined.

use num_bigint::{BigInt, Sign};
use smallvec::{SmallVec, smallvec};

use super::{Word, low_bits};

/// The lowest word comes first, and the bits above the width are defined zeros.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    width: u32,
    words: SmallVec<[Word; 2]>,
}

/// The derived one goes through an iterator, which is slow for the usual single word.
impl Clone for Bits {
    #[inline]
    fn clone(&self) -> Bits {
        let words = match *self.words {
            [only] => SmallVec::from_buf_and_len([only; 2], 1),
            ref all => SmallVec::from_slice(all),
        };
        Bits { width: self.width, words }
    }
}

impl Bits {
    /// `word` over and over.
    pub fn repeat(width: u32, word: Word) -> Bits {
        if width <= 64 {
            return Bits::new(width, word);
        }
        Bits { width, words: smallvec![word; width.div_ceil(64) as usize] }.trimmed()
    }

    /// `word`, cut or extended with zeros.
    #[inline]
    pub fn new(width: u32, word: Word) -> Bits {
        let mut words = SmallVec::from_buf_and_len([word.zero_extend(width.min(64)); 2], 1);
        if width > 64 {
            words.resize(width.div_ceil(64) as usize, Word::known(0));
        }
        Bits { width, words }
    }

    pub fn known(width: u32, value: u64) -> Bits {
        Bits::new(width, Word::known(value))
    }

    /// The low `width` bits of a number in two's complement.
    pub fn of_number(width: u32, number: &BigInt) -> Bits {
        let mut bits = Bits::repeat(width, Word::known(if number.sign() == Sign::Minus { u64::MAX } else { 0 }));
        for (byte, from) in number.to_signed_bytes_le().into_iter().zip((0..width).step_by(8)) {
            bits.set_field(from, 8, Word::known(byte.into()));
        }
        bits
    }

    #[inline]
    fn trimmed(mut self) -> Bits {
        let last = self.words.len() - 1;
        self.words[last] = self.words[last].zero_extend(self.width - 64 * last as u32);
        self
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    pub fn low(&self) -> Word {
        self.words[0]
    }

    /// Up to 64 bits from bit `from`. Beyond the width they are zeros.
    pub fn field(&self, from: u32, bits: u32) -> Word {
        let (word, shift) = (|at: u32| self.words.get(at as usize).copied().unwrap_or_default(), from % 64);
        let rest =
            if shift == 0 { Word::known(0) } else { word(from / 64 + 1).rearranged(|word| word << (64 - shift)) };
        (word(from / 64).rearranged(|word| word >> shift) | rest).zero_extend(bits)
    }

    /// Replaces up to 64 bits, as far as they lie within the width.
    pub fn set_field(&mut self, from: u32, bits: u32, value: Word) {
        let (bits, shift, at) = (bits.min(self.width.saturating_sub(from)), from % 64, from as usize / 64);
        if bits > 0 {
            self.words[at] =
                Word::known(low_bits(bits) << shift).select(value.rearranged(|value| value << shift), self.words[at]);
        }
        if shift + bits > 64 {
            let down = |bits: u64| bits >> (64 - shift);
            self.words[at + 1] = Word::known(down(low_bits(bits))).select(value.rearranged(down), self.words[at + 1]);
        }
    }

    pub fn slice(&self, from: u32, width: u32) -> Bits {
        let words = (0..width.max(1)).step_by(64).map(|at| self.field(from.saturating_add(at), 64)).collect();
        Bits { width, words }.trimmed()
    }

    pub fn insert(&mut self, from: u32, part: &Bits) {
        for (at, &word) in (0..part.width).step_by(64).zip(&part.words) {
            self.set_field(from.saturating_add(at), (part.width - at).min(64), word);
        }
    }

    /// Cut, or extended with the bits of `fill`.
    pub fn resized(&self, width: u32, fill: Word) -> Bits {
        if width <= 64 {
            return Bits::new(width, Word::known(low_bits(self.width.min(64))).select(self.low(), fill));
        }
        let mut resized = Bits::repeat(width, fill);
        resized.insert(0, self);
        resized
    }

    /// A word of copies of the highest bit.
    pub fn sign(&self) -> Word {
        self.field(self.width.saturating_sub(1), 1).sign_extend(1)
    }

    pub fn extended(&self, width: u32, signed: bool) -> Bits {
        self.resized(width, if signed { self.sign() } else { Word::known(0) })
    }

    pub fn zip(&self, other: &Bits, operation: impl Fn(Word, Word) -> Word) -> Bits {
        let words = self.words.iter().enumerate().map(|(at, &word)| operation(word, other.field(64 * at as u32, 64)));
        Bits { width: self.width, words: words.collect() }.trimmed()
    }

    pub fn is_defined(&self) -> bool {
        self.words.iter().all(|word| word.is_defined())
    }

    /// Whether no bit is defined. That stands for poison too.
    #[inline]
    pub fn is_poison(&self) -> bool {
        self.words.iter().zip((0..self.width).step_by(64)).all(|(word, at)| word.undef == low_bits(self.width - at))
    }

    #[inline]
    pub fn undefined_if(mut self, condition: bool) -> Bits {
        if condition {
            self.words.iter_mut().for_each(|word| word.undef = u64::MAX);
        }
        self.trimmed()
    }

    /// If `condition` holds, undefined and with other bits, so that relying on the result shows.
    pub fn poisoned_if(self, condition: bool) -> Bits {
        if condition { self.zip(&self, |word, _| Word::undefined(!word.bits)) } else { self }
    }

    /// The concrete bits as a number.
    pub fn number(&self, signed: bool) -> BigInt {
        let whole = self.extended(64 * self.words.len() as u32 + 64, signed);
        BigInt::from_signed_bytes_le(&whole.words.iter().flat_map(|word| word.bits.to_le_bytes()).collect::<Vec<_>>())
    }

    /// The concrete bits as an index or an amount. One that is too large is `u32::MAX`.
    pub fn count(&self) -> u32 {
        if self.words[1..].iter().any(|word| word.bits != 0) {
            u32::MAX
        } else {
            self.low().bits.try_into().unwrap_or(u32::MAX)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_numbers_and_extensions_agree_with_128_bit_integers() {
        let number = -0x1234_5678_9abc_def0_1122_3344_i128;
        let bits = Bits::of_number(100, &number.into());
        assert_eq!(bits.number(true), number.into());
        assert_eq!(bits.number(false), (number + (1 << 100)).into());
        assert_eq!(bits.field(50, 30).bits, (number >> 50) as u64 & low_bits(30));
        assert_eq!(bits.slice(7, 93).extended(128, true).number(true), (number >> 7).into());
        let mut changed = bits.clone();
        changed.insert(60, &Bits::repeat(8, Word::undefined(0)));
        assert_eq!(changed.words().iter().map(|word| word.undef).collect::<Vec<_>>(), [15 << 60, 15]);
        assert!(!changed.is_poison() && bits.undefined_if(true).is_poison());
    }
}
