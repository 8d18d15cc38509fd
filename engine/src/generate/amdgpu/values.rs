//! Values in scope, and how one is picked or made for an operand.

use super::Generator;
use super::config::Feature;
use super::names::{INPUTS, Op};
use crate::generate::Choose;
use crate::generate::builder::def;
use crate::mir::{Operand, RegOperand, VReg};
use crate::target::RegClass;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// That many 32-bit words in VGPRs.
    Vector(u8),
    /// That many 32-bit words in SGPRs.
    Scalar(u8),
    /// A bit for each lane, in SGPRs.
    Mask,
    /// A `vreg_1`.
    Boolean,
}

pub(super) const VECTOR: Kind = Kind::Vector(1);
pub(super) const SCALAR: Kind = Kind::Scalar(1);

impl Kind {
    pub fn words(self) -> u8 {
        match self {
            Kind::Vector(words) | Kind::Scalar(words) => words,
            Kind::Mask | Kind::Boolean => 1,
        }
    }

    pub fn with_words(self, words: u8) -> Kind {
        match self {
            Kind::Vector(_) => Kind::Vector(words),
            Kind::Scalar(_) => Kind::Scalar(words),
            Kind::Mask | Kind::Boolean => self,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Kind::Vector(_))
    }

    /// Whether a value of this kind, or a part of it, can serve as `wanted`.
    fn offers(self, wanted: Kind) -> bool {
        self.words() >= wanted.words() && self.with_words(wanted.words()) == wanted
            || (self, wanted) == (Kind::Boolean, Kind::Mask)
    }
}

/// How a value came about, where that matters to its readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Other,
    CopyOf(VReg),
    /// A mask as 0 or 1 in each lane.
    Selected,
    /// A `vreg_1` that no PHI may read. LLVM would look through its copy, and find a VGPR or the mask of one round.
    Opaque,
}

/// Something that is defined in all active lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub reg: VReg,
    pub kind: Kind,
    /// Where it starts, if it is only a part of `reg`.
    pub first_word: Option<u8>,
    /// For a vector: whether all active lanes agree.
    pub is_uniform: bool,
    /// For a mask: whether the bits of inactive lanes mean something too.
    pub is_exact: bool,
    pub origin: Origin,
}

impl Value {
    pub fn new(reg: VReg, kind: Kind) -> Value {
        Value {
            reg,
            kind,
            first_word: None,
            is_uniform: matches!(kind, Kind::Scalar(_)),
            is_exact: false,
            origin: Origin::Other,
        }
    }

    pub fn part(self, first: u8, words: u8) -> Value {
        Value { kind: self.kind.with_words(words), first_word: Some(self.first_word.unwrap_or(0) + first), ..self }
    }
}

impl Generator<'_, '_> {
    pub fn operand(&self, value: Value) -> RegOperand {
        RegOperand::read(value.reg).with_sub(value.first_word.map(|first| self.names.part(first, value.kind.words())))
    }

    pub fn read(&self, value: Value) -> Operand {
        self.operand(value).into()
    }

    pub fn offer(&mut self, value: Value) {
        self.values.push(value);
    }

    pub fn is_in_scope(&self, reg: VReg) -> bool {
        self.values.all().iter().any(|value| value.reg == reg) || self.builder.is_argument(reg)
    }

    /// A value in scope that satisfies `accept`: most often the last one that nothing reads yet, so that chains form.
    pub fn find(&mut self, accept: impl Fn(&Value) -> bool) -> Option<Value> {
        let mut candidates = self.values.offered().iter().filter(|v| accept(v));
        let unread = candidates.clone().rfind(|value| !self.builder.is_used(value.reg));
        match unread {
            Some(value) if !self.u.chance(30) => Some(*value),
            // One chance more than there are values, for a fresh one.
            _ => candidates.nth(self.u.below(candidates.clone().count() + 1)).copied(),
        }
    }

    /// A value of `kind`. Making a fresh one leaves SCC and VCC alone.
    pub fn pick(&mut self, kind: Kind) -> Value {
        match self.find(|value| value.kind.offers(kind)) {
            Some(value) => self.convert(value, kind),
            None => self.fresh(kind),
        }
    }

    fn fresh(&mut self, kind: Kind) -> Value {
        let input = self.u.below(INPUTS);
        match kind {
            VECTOR => self.input(self.names.vector_inputs[input], kind),
            SCALAR => self.input(self.names.scalar_inputs[input], kind),
            Kind::Vector(_) | Kind::Scalar(_) => self.sequence(kind),
            Kind::Mask => self.fresh_mask(),
            Kind::Boolean => {
                let mask = self.pick(Kind::Mask);
                self.copy(mask, kind)
            }
        }
    }

    /// `value` as `kind`: itself, a part of it, or a copy in the other bank.
    pub fn convert(&mut self, mut value: Value, kind: Kind) -> Value {
        if value.kind.words() > kind.words() {
            let alignment = self.alignment(value.kind.with_words(kind.words()));
            let places = (value.kind.words() - kind.words()) / alignment + 1;
            value = value.part(self.u.below(places.into()) as u8 * alignment, kind.words());
            if value.kind == kind && !self.sometimes(Feature::Subregisters, 85) {
                return self.copy(value, kind);
            }
        }
        match (value.kind, kind) {
            (from, to) if from == to => value,
            (Kind::Vector(_), Kind::Scalar(_)) => self.scalar_of(value),
            _ => self.copy(value, kind),
        }
    }

    /// At which words of a tuple a part of `kind` may start.
    pub fn alignment(&self, kind: Kind) -> u8 {
        match kind {
            Kind::Scalar(words) => words.next_power_of_two(),
            Kind::Vector(2..) if self.names.aligns_tuples => 2,
            _ => 1,
        }
    }

    /// What the first active lane of `vector` holds.
    fn scalar_of(&mut self, vector: Value) -> Value {
        let words = vector.kind.words();
        if self.config.mixes_banks && vector.is_uniform {
            self.copy(vector, Kind::Scalar(words))
        } else if words == 1 {
            self.define(SCALAR, Op::ReadFirstLane, [self.read(vector)])
        } else {
            let parts: Vec<_> = (0..words).map(|word| self.scalar_of(vector.part(word, 1))).collect();
            self.concatenate(Kind::Scalar(words), &parts)
        }
    }

    pub fn copy(&mut self, value: Value, kind: Kind) -> Value {
        let copy = self.define(kind, Op::Copy, [self.read(value)]);
        Value {
            is_uniform: value.is_uniform,
            is_exact: value.is_exact && kind == Kind::Mask,
            origin: Origin::CopyOf(value.reg),
            ..copy
        }
    }

    /// `value` as a register of its own.
    pub fn whole(&mut self, value: Value) -> Value {
        if value.first_word.is_some() { self.copy(value, value.kind) } else { value }
    }

    pub fn is_in_class(&self, value: Value, allowed: RegClass) -> bool {
        let (target, class) = (self.names.target, self.builder.function()[value.reg].class());
        let class = self.operand(value).sub.map_or(class, |sub| target.sub_class(class?, sub));
        class.is_some_and(|class| target.is_subclass(class, allowed))
    }

    /// `value`, or a copy of it, for an operand of class `allowed`.
    pub fn fit(&mut self, value: Value, allowed: Option<RegClass>) -> Operand {
        let operand = self.operand(value);
        if allowed.is_none_or(|allowed| self.is_in_class(value, allowed)) {
            return operand.into();
        }
        let copy = self.builder.new_vreg(self.narrowed_class(value.kind, allowed));
        self.emit(Op::Copy, [def(copy), operand.into()]);
        copy.into()
    }

    /// `value` for operand `index` of `op`.
    pub fn fit_to(&mut self, op: Op, index: usize, value: Value) -> Operand {
        self.fit(value, self.names.target.operand_class(self.names.opcode(op), index))
    }

    /// A copy of some value, in its own bank or in VGPRs.
    pub fn copy_statement(&mut self) {
        let value = self.find(|value| value.kind != Kind::Boolean).unwrap_or_else(|| self.pick(VECTOR));
        let copy = match value.kind {
            VECTOR | SCALAR if self.u.chance(20) => {
                Value { is_uniform: value.is_uniform, ..self.define(VECTOR, Op::VectorMove, [self.read(value)]) }
            }
            Kind::Scalar(words) if self.u.chance(50) => self.copy(value, Kind::Vector(words)),
            kind => self.copy(value, kind),
        };
        self.offer(copy);
    }
}
