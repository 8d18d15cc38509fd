//! Lane masks and `vreg_1` values.
//!
//! Only the bits of active lanes mean anything, unless a mask is exact. So a mask reaches an
//! integer, SCC or an observer only through `V_CNDMASK` or an AND with exec.

use super::Generator;
use super::catalog::Group;
use super::config::Feature;
use super::names::Op;
use super::values::{Kind, Origin, VECTOR, Value};
use crate::generate::Choose;
use crate::mir::Operand;

impl Generator<'_, '_> {
    /// A new comparison, which leaves SCC and VCC alone.
    pub fn fresh_mask(&mut self) -> Value {
        let compared = self.operate_quietly(Group::VectorCompare, &[]).first().copied();
        compared.unwrap_or_else(|| self.constant_mask(true))
    }

    pub fn constant_mask(&mut self, is_set: bool) -> Value {
        Value { is_exact: true, ..self.define(Kind::Mask, Op::MaskMove, [(-i64::from(is_set)).into()]) }
    }

    pub fn exec_copy(&mut self) -> Value {
        Value { is_exact: true, ..self.define(Kind::Mask, Op::Copy, [self.names.exec.into()]) }
    }

    /// A whole register that is fit to be the condition of a branch or a loop.
    pub fn condition(&mut self) -> Value {
        if self.config.edge && self.u.chance(15) {
            let scalar = self.pick(VECTOR);
            let scalar = self.convert(scalar, Kind::Scalar(1));
            if self.names.ballot() == scalar.kind {
                return Value { kind: Kind::Mask, ..scalar };
            }
        }
        if self.sometimes(Feature::MaskLogic, 30) {
            for _ in 0..self.u.between(1, 2) {
                self.mask_statement();
            }
            if self.u.chance(30) {
                let mask = self.pick(Kind::Mask);
                return self.active_part(mask);
            }
        }
        self.pick(Kind::Mask)
    }

    /// `mask` with zeros in inactive lanes.
    pub fn active_part(&mut self, mask: Value) -> Value {
        let mut operands = [self.read(mask), self.names.exec.into()];
        operands.rotate_left(self.u.below(2));
        let value = self.define(Kind::Mask, Op::MaskAnd, operands);
        Value { is_exact: true, ..value }
    }

    /// `current` in active lanes, and `previous` in the others.
    pub fn merge(&mut self, previous: Operand, current: Value) -> Value {
        let kept = self.define(Kind::Mask, Op::MaskAndNot, [previous, self.names.exec.into()]);
        let new = self.active_part(current);
        self.define(Kind::Mask, Op::MaskOr, [self.read(kept), self.read(new)])
    }

    /// `numbers[1]` in the lanes of `mask`, and `numbers[0]` in the others. Both are inline constants.
    pub fn select(&mut self, mask: Value, numbers: [i64; 2]) -> Value {
        let mask = self.fit_to(Op::VectorSelect, 5, mask);
        self.select_on(mask, numbers)
    }

    pub fn select_statement(&mut self) {
        let mask = self.pick(Kind::Mask);
        let integer = self.select(mask, [0, 1]);
        self.offer(Value { origin: Origin::Selected, ..integer });
    }

    pub fn select_on(&mut self, mask: Operand, numbers: [i64; 2]) -> Value {
        let no_modifiers = Operand::Imm(0);
        self.define(VECTOR, Op::VectorSelect, [no_modifiers, numbers[0].into(), no_modifiers, numbers[1].into(), mask])
    }

    /// SCC in every lane.
    pub fn mask_of_scc(&mut self) -> Value {
        self.require_scc();
        if self.config.mixes_banks {
            return self.define(Kind::Mask, Op::Copy, [self.names.scc.into()]);
        }
        self.define(Kind::Mask, Op::MaskSelect, [(-1).into(), 0.into()])
    }

    pub fn mask_statement(&mut self) {
        let mask = match self.u.below(12) {
            0 => {
                let is_set = self.u.chance(50);
                self.constant_mask(is_set)
            }
            1 => self.mask_of_scc(),
            2 | 3 => {
                let mask = self.pick(Kind::Mask);
                self.active_part(mask)
            }
            4..=6 if self.config.has_booleans => self.boolean_statement(),
            _ => self.mask_logic(),
        };
        self.offer(mask);
    }

    fn mask_logic(&mut self) -> Value {
        use Op::{MaskAnd, MaskAndNot, MaskOr, MaskOrNot, MaskXnor, MaskXor};
        let op = self.u.pick(&[MaskAnd, MaskAnd, MaskAnd, MaskOr, MaskOr, MaskXor, MaskAndNot, MaskOrNot, MaskXnor]);
        let first = self.pick(Kind::Mask);
        self.builder.set_used(first.reg, true);
        let (second, is_exact) = match self.u.below(8) {
            0..=3 => {
                let second = self.pick(Kind::Mask);
                (self.read(second), second.is_exact)
            }
            4 | 5 => (self.read(first), true),
            6 => (self.names.exec.into(), true),
            _ => (Operand::Imm(self.u.pick(&[-1, 0])), true),
        };
        let mask = self.define(Kind::Mask, op, [self.read(first), second]);
        Value { is_exact: first.is_exact && is_exact, ..mask }
    }

    /// A copy to or from `vreg_1`.
    fn boolean_statement(&mut self) -> Value {
        match self.u.below(4) {
            0 => {
                let vector = self.pick(VECTOR);
                let vector = self.whole(vector);
                Value { origin: Origin::Opaque, ..self.copy(vector, Kind::Boolean) }
            }
            1 => {
                let boolean = self.pick(Kind::Boolean);
                self.copy(boolean, VECTOR)
            }
            _ => {
                let mask = self.pick(Kind::Mask);
                self.copy(mask, Kind::Boolean)
            }
        }
    }

    /// A mask as an integer. Where an AND made it, SCC tells whether any lane is set.
    pub fn ballot(&mut self, mut mask: Value) -> Value {
        if !mask.is_exact || self.u.chance(60) {
            mask = self.active_part(mask);
            self.scc_is_set = !self.config.mixes_banks;
        }
        Value::new(mask.reg, self.names.ballot())
    }

    pub fn ballot_statement(&mut self) {
        let mask = self.pick(Kind::Mask);
        let ballot = self.ballot(mask);
        self.offer(ballot);
    }

    pub fn exec_copy_statement(&mut self) {
        let copy = self.exec_copy();
        let as_integer = self.u.chance(30);
        self.offer(if as_integer { Value::new(copy.reg, self.names.ballot()) } else { copy });
    }
}
