//! The values of one operand in many lanes.

use crate::semantics::Word;

/// Values and shadows are separate arrays, so that loops over lanes vectorise.
#[derive(Clone)]
pub(crate) struct Column {
    pub bits: [u64; 64],
    pub undef: [u64; 64],
}

impl Column {
    pub const ZERO: Column = Column { bits: [0; 64], undef: [0; 64] };

    #[inline]
    pub fn get(&self, index: usize) -> Word {
        Word { bits: self.bits[index], undef: self.undef[index] }
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: Word) {
        (self.bits[index], self.undef[index]) = (value.bits, value.undef);
    }

    /// Sets the first `count` values.
    #[inline]
    pub fn fill(&mut self, count: usize, mut value: impl FnMut(usize) -> Word) {
        for index in 0..count.min(64) {
            Word { bits: self.bits[index], undef: self.undef[index] } = value(index);
        }
    }

    /// Changes the first `count` values.
    #[inline]
    pub fn update(&mut self, count: usize, mut change: impl FnMut(usize, Word) -> Word) {
        for index in 0..count.min(64) {
            Word { bits: self.bits[index], undef: self.undef[index] } = change(index, self.get(index));
        }
    }
}
