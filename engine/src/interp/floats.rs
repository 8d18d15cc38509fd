//! Start values for inputs that are used as floats.
//!
//! Read as floats, small integers are denormals and random bits are huge or tiny. So neither tests the arithmetic
//! on ordinary numbers, nor pairs such as two zeros of different sign.

use super::inputs::Uses;
use super::start::{Start, mix};

/// A dword that suits `uses`. One start state in three has special numbers, one has ordinary ones, and one has neither.
pub(super) fn dword(uses: Uses, start: &Start, key: u64) -> Option<u64> {
    let is_special = [None, Some(true), Some(false)][start.index as usize % 3]?;
    let float = |exponent_bits: u32, fraction_bits: u32, part: u64| {
        let dice = start.random(mix(key, 0xf10a7 + part));
        let (bias, top, half) = ((1 << (exponent_bits - 1)) - 1, (1 << exponent_bits) - 1, 1 << (fraction_bits - 1));
        let specials = [(0, 0), (0, 0), (0, 0), (bias, 0), (bias - 1, 0), (bias + 1, half), (top, 0), (top, half)];
        let ordinary = (bias - 3 + (dice >> 1) % 7, dice >> (64 - fraction_bits));
        let (exponent, fraction) = if is_special { specials[(dice >> 1) as usize % specials.len()] } else { ordinary };
        ((dice & 1) << exponent_bits | exponent) << fraction_bits | fraction
    };
    match () {
        () if uses.contains(Uses::SINGLE) => Some(float(8, 23, 0)),
        () if uses.contains(Uses::DOUBLE_HIGH) => Some(float(11, 20, 0)),
        () if uses.contains(Uses::DOUBLE_LOW) => Some(if is_special { 0 } else { start.random(key) >> 32 }),
        () if uses.contains(Uses::HALVES) => Some(float(5, 10, 1) << 16 | float(5, 10, 0)),
        () => None,
    }
}
