//! Integer and floating-point literals.

use rustc_apfloat::{Float, FloatConvert, ieee};

use super::lexer::Parser;
use super::{FloatType, Type};

/// The widest integer whose digits are converted.
const MAX_INTEGER_BITS: u32 = 1 << 14;

impl Parser<'_> {
    /// The bytes of a number of type `ty`, in little-endian order.
    pub fn literal(&mut self, ty: &Type) -> Option<Vec<u8>> {
        let bits = match ty {
            Type::Int(bits) => return integer(self.word()?, *bits),
            Type::Float(FloatType::Half) => self.float::<ieee::Half>(),
            Type::Float(FloatType::BFloat) => self.float::<ieee::BFloat>(),
            Type::Float(FloatType::Float) => self.float::<ieee::Single>(),
            Type::Float(FloatType::Double) => self.float::<ieee::Double>(),
            Type::Float(FloatType::Fp128) => self.float::<ieee::Quad>(),
            _ => None,
        };
        Some(bits?.to_le_bytes().to_vec())
    }

    fn float<T: Float>(&mut self) -> Option<u128>
    where
        ieee::Double: FloatConvert<T>,
    {
        let word = self.word()?;
        let hex = |word: &str, prefix| u128::from_str_radix(word.strip_prefix(prefix)?, 16).ok();
        let swapped = hex(word, "0xL").map(|halves| halves.rotate_left(64));
        if let Some(bits) = hex(word, "0xH").or(hex(word, "0xR")).or(hex(word, "f0x")).or(swapped) {
            return Some(bits);
        }
        // Without a letter after `0x`, these are the bits of a double, whatever the type.
        if let Some(bits) = hex(word, "0x") {
            let double = ieee::Double::from_bits(u64::try_from(bits).ok()?.into());
            // The conversion makes a signalling NaN quiet, and LLVM's reader does not.
            let quiet = u128::from(double.is_signaling()) << (T::PRECISION - 2);
            return Some(double.convert(&mut false).value.to_bits() & !quiet);
        }
        let mut payload = || self.parenthesized(|parser| hex(parser.word()?, "0x"));
        let magnitude = match word.trim_start_matches(['+', '-']) {
            "inf" => T::INFINITY,
            "qnan" => T::qnan(None),
            "nan" => T::qnan(Some(payload()?)),
            "snan" => T::snan(Some(payload()?)),
            digits if digits.starts_with(|c: char| c.is_ascii_digit()) => digits.parse().ok()?,
            _ => return None,
        };
        Some(if word.starts_with('-') { -magnitude } else { magnitude }.to_bits())
    }
}

/// The bytes of a decimal or `u0x` literal, in two's complement.
fn integer(word: &str, bits: u32) -> Option<Vec<u8>> {
    let magnitude = word.trim_start_matches('-');
    let (digits, radix) = magnitude.strip_prefix("u0x").map_or((magnitude, 10), |digits| (digits, 16));
    let mut bytes = vec![0u8; (bits <= MAX_INTEGER_BITS && !digits.is_empty()).then_some(bits.div_ceil(8) as usize)?];
    for digit in digits.chars() {
        let digit = digit.to_digit(radix)? as i32;
        let mut carry = if word.starts_with('-') { -digit } else { digit };
        for byte in &mut bytes {
            carry += i32::from(*byte) * radix as i32;
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    Some(bytes)
}
