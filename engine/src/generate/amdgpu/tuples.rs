//! Values of several words.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::names::{MAX_WORDS, Op};
use super::values::{Kind, Value};
use crate::generate::Choose;
use crate::mir::{Operand, Operands};

type Parts = SmallVec<[Value; MAX_WORDS as usize]>;

impl Generator<'_, '_> {
    /// The `REG_SEQUENCE` of `parts`, which fill `kind`.
    pub fn concatenate(&mut self, kind: Kind, parts: &[Value]) -> Value {
        let (mut operands, mut first) = (Operands::new(), 0);
        for &part in parts {
            let part = if self.has(Feature::Subregisters) { part } else { self.whole(part) };
            operands.extend([self.read(part), Operand::SubIndex(self.names.part(first, part.kind.words()))]);
            first += part.kind.words();
        }
        Value { is_uniform: parts.iter().all(|part| part.is_uniform), ..self.define(kind, Op::RegSequence, operands) }
    }

    /// A new tuple of values in scope and constants.
    pub fn sequence(&mut self, kind: Kind) -> Value {
        let (mut parts, mut first) = (Parts::new(), 0);
        while first < kind.words() {
            let pair_fits = kind.words() > 2 && first % 2 == 0 && first + 2 <= kind.words();
            let words = if pair_fits && self.u.chance(30) { 2 } else { 1 };
            parts.push(self.element(kind.with_words(words)));
            first += words;
        }
        self.concatenate(kind, &parts)
    }

    /// A value in scope, or a constant.
    pub fn element(&mut self, kind: Kind) -> Value {
        if self.u.chance(20) {
            let number = self.number(kind.words());
            return self.constant(kind, number);
        }
        self.pick(kind)
    }

    pub fn tuple_statement(&mut self) {
        let words = self.u.pick(&[2u8, 2, 2, 3, 4]);
        let kind = if self.u.chance(35) { Kind::Scalar(words.next_power_of_two()) } else { Kind::Vector(words) };
        let value = match self.u.below(6) {
            0 | 1 => self.sequence(kind),
            2 | 3 => {
                let base = self.pick(kind);
                self.insert(base).0
            }
            4 => self.beside_undefined(kind.with_words(2)),
            // The other words stay undefined, so only the inserted one is offered.
            _ => {
                let base = self.define(kind, Op::ImplicitDef, []);
                self.insert(base).1
            }
        };
        self.offer(value);
    }

    /// A word as a part of a pair whose other word is undefined.
    fn beside_undefined(&mut self, kind: Kind) -> Value {
        let mut parts = [self.element(kind.with_words(1)), self.define(kind.with_words(1), Op::ImplicitDef, [])];
        let word = self.u.below(2);
        parts.rotate_left(word);
        self.concatenate(kind, &parts).part(word as u8, 1)
    }

    /// `base` with one word replaced, and that word as a part of the result.
    fn insert(&mut self, base: Value) -> (Value, Value) {
        let base = self.whole(base);
        let (element, word) = (self.element(base.kind.with_words(1)), self.u.below(base.kind.words().into()) as u8);
        let operands = [self.read(base), self.read(element), Operand::SubIndex(self.names.part(word, 1))];
        let tuple = self.define(base.kind, Op::InsertSubreg, operands);
        let tuple = Value { is_uniform: base.is_uniform && element.is_uniform, ..tuple };
        (tuple, tuple.part(word, 1))
    }
}
