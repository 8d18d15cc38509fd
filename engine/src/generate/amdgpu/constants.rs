//! Constants: which numbers, and how they get into registers.

use super::Generator;
use super::config::Feature;
use super::names::Op;
use super::values::{Kind, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::isa::amdgpu::Ty;

/// Where an encoding ends, a field begins, or a float is an inline constant.
const BOUNDARIES: &[u32] = &[
    64,
    65,
    0xff,
    0x100,
    0x7fff,
    0x8000,
    0xffff,
    0x1_0000,
    0xff_ffff,
    0x100_0000,
    0x3f80_0000,
    0x4000_0000,
    0x7fff_ffff,
    0x8000_0000,
    0xbf80_0000,
    0xffff_0000,
    0xffff_7fff,
    0xffff_8000,
    0xffff_ffef,
    0xffff_fff0,
];

/// Whether an integer operand of any width holds `number` without a literal.
pub(super) fn is_inline(number: i64) -> bool {
    (-16..=64).contains(&number)
}

impl Generator<'_, '_> {
    /// A number of one or two words, sign-extended as LLVM holds it.
    pub fn number(&mut self, words: u8) -> i64 {
        if words > 1 && self.u.chance(50) {
            let low = self.number(1);
            let high = if self.u.chance(25) { low } else { self.number(1) };
            return high << 32 | i64::from(low as u32);
        }
        let bits = match self.u.below(12) {
            0..=2 => self.u.pick(&[0, 1, u32::MAX]),
            3..=5 => self.u.below(9) as u32,
            6 => self.u.between(-16, 64) as u32,
            7 => 1 << self.u.below(32),
            8 => !(1 << self.u.below(32)),
            9 | 10 => self.u.pick(BOUNDARIES),
            _ => self.u.bits() as u32,
        };
        i64::from(bits as i32)
    }

    /// Two 16-bit numbers in a word. Some are inline constants once they are swapped, negated or taken alone.
    pub fn pair_of_halves(&mut self) -> i64 {
        let mut half = || self.u.pick::<i16>(&[0, 0, 1, 5, 64, 65, -1, -5, -16, -17, -64, 0x3c00, 0x3f80, 0x4000]);
        let (low, high) = (half(), half());
        let high = if self.u.chance(35) { low } else { high };
        i64::from(high) << 16 | i64::from(low as u16)
    }

    /// The bits of a float of type `ty`.
    pub fn real_number(&mut self, ty: Ty) -> i64 {
        let number = self.u.pick(&[1.0, 0.0, 0.5, 2.0, -4.0, 3.0, 0.1, -10.0, 1e30]);
        if ty == Ty::F64 { f64::to_bits(number) as i64 } else { ((number as f32).to_bits() as i32).into() }
    }

    /// `number` in a register of `kind`, which has one or two words.
    pub fn constant(&mut self, kind: Kind, number: i64) -> Value {
        let value = match kind {
            // Either half of a wider constant.
            SCALAR | VECTOR if self.u.chance(10) => {
                let (other, half) = (self.number(1), self.u.below(2) as u8);
                let (low, high) = if half == 0 { (number, other) } else { (other, number) };
                let part = self.constant(kind.with_words(2), high << 32 | i64::from(low as u32)).part(half, 1);
                if self.has(Feature::Subregisters) { part } else { self.whole(part) }
            }
            SCALAR => self.define(kind, Op::ScalarMove, [number.into()]),
            Kind::Vector(words) if self.u.chance(25) => {
                let scalar = self.constant(Kind::Scalar(words), number);
                self.copy(scalar, kind)
            }
            VECTOR => self.define(kind, Op::VectorMove, [number.into()]),
            _ if self.u.chance(25) => {
                let halves = [number as i32, (number >> 32) as i32];
                let halves = halves.map(|half| self.constant(kind.with_words(1), half.into()));
                self.concatenate(kind, &halves)
            }
            Kind::Vector(_) => self.define(kind, Op::VectorMove64, [number.into()]),
            _ if is_inline(number) => self.define(kind, Op::ScalarMove64, [number.into()]),
            _ => self.define(kind, Op::ScalarLiteral64, [number.into()]),
        };
        Value { is_uniform: true, ..value }
    }

    pub fn constant_statement(&mut self) {
        let kind = self.u.pick(&[SCALAR, SCALAR, VECTOR, VECTOR, Kind::Scalar(2), Kind::Vector(2)]);
        let number = self.number(kind.words());
        let value = self.constant(kind, number);
        self.offer(value);
    }
}
