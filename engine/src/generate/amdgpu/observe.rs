//! Makes values observable, so that a wrong one shows, and ends the function.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::names::Op;
use super::values::{Kind, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::{def, implicit};
use crate::generate::scope::Mark;
use crate::isa::amdgpu::Direction;
use crate::mir::{Operand, RegOperand};

/// The most values that one instruction observes. They must all be in registers at once.
const PER_OBSERVER: usize = 6;

type Observed = SmallVec<[Operand; 8]>;

impl Generator<'_, '_> {
    /// Observes the values added since `first` that nothing reads.
    pub fn observe_from(&mut self, first: Mark) {
        let observed = self.store_or_collect(first);
        self.observe(&observed);
    }

    /// Emits `S_NOP`s that read `operands`. They read exec too, so that no pass moves them across a write of it.
    pub fn observe(&mut self, operands: &[Operand]) {
        let exec = implicit(RegOperand::read(self.names.exec));
        for operands in operands.chunks(PER_OBSERVER) {
            self.emit(Op::Nop, [0.into()].into_iter().chain(operands.iter().copied()).chain([exec]));
        }
    }

    /// Stores some of the unread values added since `first`, and returns the others as implicit operands.
    fn store_or_collect(&mut self, first: Mark) -> Observed {
        let mut observed = Observed::new();
        for value in self.values.since(first) {
            let was_used = self.builder.is_used(value.reg);
            self.builder.set_used(value.reg, true);
            if was_used || self.sometimes(Feature::DeadCode, 30) {
                continue;
            }
            let value = self.observable(value);
            if !(value.kind.is_vector() && self.sometimes(Feature::ObservingStores, 80) && self.store_result(value)) {
                observed.push(implicit(self.operand(value)));
            }
        }
        observed
    }

    /// Something that tells `value`, and has no bits that a pass may change.
    pub fn observable(&mut self, value: Value) -> Value {
        match value.kind {
            Kind::Vector(_) => value,
            // Its computation may be moved to the VALU, which does nothing where no lane is active.
            Kind::Scalar(words) if self.config.mixes_banks => self.copy(value, Kind::Vector(words)),
            Kind::Scalar(_) => value,
            Kind::Boolean if self.u.chance(25) => self.copy(value, VECTOR),
            Kind::Mask if self.u.chance(30) => self.active_part(value),
            Kind::Mask | Kind::Boolean => {
                let mask = self.convert(value, Kind::Mask);
                self.select(mask, [0, 1])
            }
        }
    }

    /// Ends the function, observing the values added since `first`.
    pub fn exit(&mut self, first: Mark) {
        if self.values.since(first).iter().all(|value| self.builder.is_used(value.reg)) {
            let result = self.pick(VECTOR);
            self.builder.set_used(result.reg, false);
            self.offer(result);
        }
        let result = self.has(Feature::Return).then(|| self.pick(VECTOR));
        let mut observed = self.store_or_collect(first);
        observed.extend(self.late_scalars.iter().map(|&scalar| implicit(self.operand(scalar))));
        if self.has(Feature::BareExit) {
            self.observe(&observed);
            self.code_without_effect();
            self.emit(Op::EndProgram, [0.into()]);
        } else if let Some(result) = result {
            self.observe(&observed);
            let reg = self.names.vector_inputs[0];
            self.emit(Op::Copy, [def(reg), self.read(result)]);
            self.emit(Op::Return, [implicit(RegOperand::read(reg))]);
        } else {
            // A value in a callee-saved register does not outlive the epilogue.
            let has_epilogue = [Feature::Calls, Feature::Pressure, Feature::Spills].iter().any(|&f| self.has(f));
            let at_end = if has_epilogue { 0 } else { PER_OBSERVER };
            let (early, last) = observed.split_at(observed.len().saturating_sub(at_end));
            self.observe(early);
            self.emit(Op::EndProgram, [0.into()].into_iter().chain(last.iter().copied()));
        }
    }

    fn code_without_effect(&mut self) {
        let first_value = self.values.mark();
        for _ in 0..self.u.below(3) {
            if self.sometimes(Feature::Loads, 50) {
                self.access_statement(Direction::Load);
            } else {
                self.quiet_statement();
            }
            if self.u.chance(15) {
                self.next_block();
            }
        }
        self.values.forget_since(first_value);
    }
}
