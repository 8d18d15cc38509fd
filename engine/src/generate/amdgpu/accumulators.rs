//! Trips through AGPRs, as around a matrix instruction. Only copies in VGPRs are offered to other statements.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::names::{MAX_WORDS, Op};
use super::values::{Kind, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::{def, implicit};
use crate::mir::{Operand, Operands};

impl Generator<'_, '_> {
    pub fn accumulator_statement(&mut self) {
        let words = self.u.pick(&[1, 1, 2, 2, 2, 3, 4]);
        let mut held = self.accumulated(words);
        if self.u.chance(15) {
            held = self.accumulator(words, Op::Copy, [self.read(held)]);
        }
        if self.u.chance(30) {
            self.observe(&[implicit(self.operand(held))]);
        }
        self.interrupt();
        let value = self.taken_out(held);
        if !(self.sometimes(Feature::Stores, 60) && self.store_result(value)) {
            self.offer(value);
        }
    }

    fn accumulator(&mut self, words: u8, op: Op, sources: impl IntoIterator<Item = Operand>) -> Value {
        let reg = self.builder.new_vreg(self.names.accumulators[usize::from(words - 1)]);
        self.emit(op, [def(reg)].into_iter().chain(sources));
        Value::new(reg, Kind::Vector(words))
    }

    /// Something in AGPRs: a copy from either bank, or a tuple of such copies.
    fn accumulated(&mut self, words: u8) -> Value {
        let kind = Kind::Vector(words);
        let source = match self.u.below(6) {
            0 | 1 if words > 1 => {
                let mut operands = Operands::new();
                for word in 0..words {
                    let part = self.accumulated(1);
                    operands.extend([self.read(part), Operand::SubIndex(self.names.part(word, 1))]);
                }
                return self.accumulator(words, Op::RegSequence, operands);
            }
            2 if words > 1 => self.sequence(kind),
            3 if words != 3 => self.element(Kind::Scalar(words)),
            4 => self.load_of(kind, 0).unwrap_or_else(|| self.element(kind)),
            _ => self.element(kind),
        };
        self.accumulator(words, Op::Copy, [self.read(source)])
    }

    /// `held` in VGPRs: whole, one word of it, or all its words in some order.
    fn taken_out(&mut self, held: Value) -> Value {
        let words = held.kind.words();
        if words == 1 || self.u.chance(40) {
            return self.copy(held, held.kind);
        }
        let source = if self.u.chance(30) { self.copy(held, held.kind) } else { held };
        let first = self.u.below(words.into()) as u8;
        if self.u.chance(40) {
            return self.copy(source.part(first, 1), VECTOR);
        }
        let parts: SmallVec<[_; MAX_WORDS as usize]> = (0..words)
            .map(|word| {
                let mut part = source.part((first + word) % words, 1);
                if source == held && self.u.chance(60) {
                    part = self.accumulator(1, Op::Copy, [self.read(part)]);
                }
                self.copy(part, VECTOR)
            })
            .collect();
        self.concatenate(held.kind, &parts)
    }
}
