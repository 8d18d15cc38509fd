//! What a function does with its values: the statements.

use smallvec::SmallVec;

use super::config::Feature::*;
use super::config::{self, Feature};
use super::emit::Draft;
use super::memory::Region;
use super::value::{Avl, Ty, Value, Want};
use super::{DEPTH, Generator};
use crate::generate::Choose;
use crate::generate::scope::Mark;
use crate::isa::riscv::{Lmul, VType};

/// The weight of a store to the output among statements.
const PLAIN: u32 = 100;

impl Generator<'_, '_> {
    pub(super) fn statement(&mut self, depth: u8) {
        let weigh =
            |feature: Feature, is_possible: bool| (self.features.rate(feature) * u32::from(is_possible), Some(feature));
        let kinds = [
            (PLAIN, None),
            weigh(Spares, true),
            weigh(Overwrites, true),
            weigh(Calls, true),
            weigh(RoundingModes, true),
            weigh(Bursts, depth > 0),
            weigh(Branches, depth > 0 && self.can_branch()),
            weigh(Loops, depth > 0 && self.can_loop()),
            weigh(Pressure, depth == DEPTH),
        ];
        let kind = self.u.weighted(&kinds).flatten();
        self.statement_of(kind, depth);
    }

    /// A statement or two between a producer and its consumer. Those that touch memory matter most there.
    pub(super) fn interruption(&mut self, depth: u8) {
        let weigh = |times: u32, feature: Feature| (times * self.features.rate(feature), Some(feature));
        let kinds = [(PLAIN / 4, None), weigh(4, Calls), weigh(1, Overwrites), weigh(3, RoundingModes)];
        for _ in 0..self.u.pick(&[1, 1, 1, 2]) {
            let kind = self.u.weighted(&kinds).flatten();
            self.statement_of(kind, depth.min(1));
        }
    }

    fn statement_of(&mut self, kind: Option<Feature>, depth: u8) {
        let want = Want::new(self.any_type(), self.avl, depth);
        match kind {
            Some(Spares) => self.spare(),
            // A mask would put its undefined tail there.
            Some(Overwrites) if !matches!(want.ty, Ty::Mask(_)) => {
                self.store(Want { depth: depth.min(2), ..want }.defined(), Region::Input)
            }
            Some(Calls) => _ = self.call(want, false),
            Some(RoundingModes) => self.set_rounding_mode(),
            Some(Bursts) => self.burst(),
            Some(Branches) => _ = self.choice(None),
            Some(Loops) => _ = self.repetition(None),
            Some(Pressure) => self.pressure(want),
            _ => match self.unused_value().filter(|_| self.u.chance(40)) {
                Some(value) => self.observe(value),
                None => {
                    let value = self.value(want);
                    self.observe(value);
                }
            },
        }
    }

    fn store(&mut self, want: Want, region: Region) {
        if let Some(draft) = self.draft_store(want, region) {
            self.builder.emit(&draft);
        }
    }

    /// Stores `value`, sometimes with more elements than usual, to show its tail, or with fewer.
    fn observe(&mut self, value: Value) {
        let avl = match self.u.below(10) {
            0..=5 => self.avl,
            6 if !value.ty.is_scalar() && self.features.has(OtherLengths) => self.new_length(self.vtype),
            _ => Avl::Max,
        };
        self.store(Want { seed: Some(value), ..Want::new(value.ty, avl, 0) }, Region::Output);
    }

    fn unused_value(&self) -> Option<Value> {
        self.values.all().iter().rev().find(|value| !self.builder.is_used(value.reg)).copied()
    }

    /// Computes a value for later code to use, or to sink, or to leave dead.
    pub(super) fn spare(&mut self) {
        let want = Want::new(self.any_type(), self.avl, 1);
        let value = self.operation(want);
        self.values.extend(value);
    }

    /// Stores most of the values that have no use, and something in any case.
    pub(super) fn observe_rest(&mut self) {
        if self.frame.output_end == 0 {
            self.statement_of(None, 1);
        }
        for value in self.values.since(Mark::START) {
            if !self.builder.is_used(value.reg) && self.u.chance(65) {
                self.observe(value);
            }
        }
    }

    /// Makes more values than there are registers for, and stores them after another statement.
    fn pressure(&mut self, want: Want) {
        let ty = match want.ty {
            Ty::Vector { vtype, .. } => Ty::vector(VType { lmul: self.u.pick(&[Lmul::M8, Lmul::M4]), ..vtype }),
            Ty::Mask(_) => Ty::Int,
            scalar => scalar,
        };
        let crosses_call = self.u.chance(40);
        let registers = if crosses_call { 12 } else { 30 };
        let count = registers / ty.registers().max(1) + self.u.below(4) as u32;
        let want = Want::new(ty, want.avl, 1);
        let live: Vec<_> = (0..count).map(|_| self.operation(want).unwrap_or_else(|| self.leaf(want))).collect();
        self.values.extend(live.iter().copied());
        let middle = if crosses_call { Calls } else { self.u.pick(&[Spares, Loops, Branches]) };
        self.statement_of(Some(middle), 2);
        for value in live {
            // A reload can be folded into an operation, but not into a store.
            if self.u.chance(25) { self.consume(value, 1) } else { self.observe(value) }
        }
    }

    /// Makes a few values of one kind of operation, with little between them, and then stores them.
    fn burst(&mut self) {
        let Some(kind) = self.u.weighted(&config::operations(&self.features)) else { return };
        let mut made = SmallVec::<[Value; 4]>::new();
        let mut avl = self.avl;
        for _ in 0..self.u.between(2, 4) {
            let ty = self.any_type();
            if !ty.is_scalar() && self.applies(OtherLengths) {
                avl = if self.u.chance(40) { Avl::Imm(1) } else { self.other_length(self.vtype) };
            }
            let want = Want::new(ty, avl, 1);
            made.extend(self.operation_of(kind, want).or_else(|| self.operation(want)));
        }
        made.into_iter().for_each(|value| self.observe(value));
    }

    /// Stores something that is made from `value`.
    pub(super) fn consume(&mut self, value: Value, depth: u8) {
        let ty = if value.ty.is_scalar() || self.u.chance(70) { value.ty } else { self.any_type() };
        let result = self.value(Want { seed: Some(value), ..Want::new(ty, self.avl, depth) });
        self.observe(result);
    }

    /// Writes `frm`, often after saving the old mode.
    fn set_rounding_mode(&mut self) {
        if self.u.chance(50) {
            let old = self.builder.op(self.names.read_frm, []);
            self.observe(Value::defined(old, Ty::Int));
        }
        let [from_register, from_immediate] = self.names.write_frm;
        let draft = if self.u.chance(30) {
            let any = self.defined_scalar();
            Draft::new(from_register, [self.low_bits(any, 3).into()])
        } else {
            Draft::new(from_immediate, [self.u.between(0, 4).into()])
        };
        self.builder.emit(&draft);
    }
}
