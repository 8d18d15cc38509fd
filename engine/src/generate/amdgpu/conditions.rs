//! The conditions of uniform branches: SCC, or whether any active lane of a mask is set.

use super::Generator;
use super::catalog::Group;
use super::config::Feature;
use super::names::Op;
use super::values::{Kind, Origin, Value};
use crate::generate::Choose;
use crate::generate::builder::def;
use crate::mir::Operand;

impl Generator<'_, '_> {
    /// Sets SCC or VCC, and returns a branch that reads it.
    pub fn uniform_test(&mut self) -> Op {
        if self.sometimes(Feature::VccBranches, 70) {
            let lanes = self.lanes_to_test();
            self.set_vcc(lanes);
            return self.u.pick(&[Op::BranchVccnz, Op::BranchVccz]);
        }
        if !self.scc_is_set || self.u.chance(30) {
            self.operate_any(Group::ScalarCompare);
        }
        self.interrupt();
        self.u.pick(&[Op::BranchScc1, Op::BranchScc0])
    }

    fn lanes_to_test(&mut self) -> Operand {
        let negates = self.sometimes(Feature::NegatedBranches, 85);
        if let Some(integer) = self.find(|value| negates && value.origin == Origin::Selected) {
            return self.differs_from(integer, 1);
        }
        let mask = if self.u.chance(50) { self.mask_of_scc() } else { self.pick(Kind::Mask) };
        if !negates {
            return self.read(mask);
        }
        let mut numbers = [0, 1, 1];
        if self.u.chance(10) {
            numbers[self.u.below(3)] = self.u.between(-1, 2);
        }
        if self.sometimes(Feature::ExecWrites, 30) {
            self.narrow_exec();
        }
        self.negation(mask, numbers)
    }

    /// Puts the active ones of `lanes` into VCC.
    pub fn set_vcc(&mut self, lanes: Operand) {
        self.restore_exec();
        let mut operands = [self.names.exec.into(), lanes];
        if self.u.chance(20) {
            operands.reverse();
        }
        self.emit(Op::MaskAnd, [def(self.names.vcc)].into_iter().chain(operands));
        if !self.config.mixes_banks && self.sometimes(Feature::SccIdioms, 15) {
            self.scc_is_set = true;
            let any_lane = self.mask_of_scc();
            self.offer(any_lane);
        }
        self.interrupt();
    }

    /// Selects one of two numbers by `mask`, and compares it with the third. With 0, 1 and 1, that negates `mask`.
    pub fn negation(&mut self, mask: Value, numbers: [i64; 3]) -> Operand {
        let mut condition = self.fit_to(Op::VectorSelect, 5, mask);
        let is_in_vcc = self.config.edge && self.u.chance(30);
        if is_in_vcc {
            self.emit(Op::Copy, [def(self.names.vcc), condition]);
            condition = self.names.vcc.into();
        }
        let integer = self.select_on(condition, [numbers[0], numbers[1]]);
        if self.sometimes(Feature::Interruptions, 15) {
            self.offer(integer);
        }
        if is_in_vcc && self.u.chance(20) {
            self.operate_any(Group::Convertible);
        }
        self.interrupt();
        self.differs_from(integer, numbers[2])
    }

    fn differs_from(&mut self, integer: Value, number: i64) -> Operand {
        let mut operands = [number.into(), self.read(integer)];
        let is_short = self.sometimes(Feature::ShortEncodings, 50) || (self.config.edge && self.u.chance(30));
        let lanes = if is_short {
            self.emit(Op::VectorUnequalToVcc, operands);
            self.names.vcc.into()
        } else {
            operands.rotate_left(self.u.below(2));
            self.define(Kind::Mask, Op::VectorUnequal, operands).reg.into()
        };
        if self.sometimes(Feature::Interruptions, if is_short { 30 } else { 4 }) {
            let second_reader = self.define(Kind::Mask, Op::Copy, [lanes]);
            self.offer(second_reader);
        }
        self.interrupt();
        lanes
    }
}
