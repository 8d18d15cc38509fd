//! Moves among a few physical VGPRs, with writes of exec between them: the edge shape.
//!
//! The register allocator leaves such moves too, but no pass then writes exec in their midst.

use super::builder::{Builder, def, implicit};
use super::config::Feature;
use super::machine::Op;
use super::values::VECTOR;
use crate::generate::Choose;
use crate::mir::RegOperand;

/// Each move as its destination and source: a swap, a repeat, a move back, a chain, an overwritten source.
const PLANS: &[&[(usize, usize)]] =
    &[&[(2, 0), (0, 1), (1, 2)], &[(1, 0), (1, 0)], &[(1, 0), (0, 1)], &[(1, 0), (2, 1)], &[(1, 0), (0, 2), (2, 1)]];

impl Builder<'_, '_> {
    pub fn shuffle(&mut self) {
        self.restore_exec();
        let (registers, exec) = (self.machine.spare_vectors, implicit(RegOperand::read(self.machine.exec)));
        for reg in registers {
            let value = self.pick(VECTOR);
            self.emit(Op::VectorNot, [def(reg), self.read(value)]);
        }
        let op = self.u.pick(&[Op::Copy, Op::VectorMove]);
        for &(to, from) in self.u.pick(PLANS) {
            if self.sometimes(Feature::ExecWrites, 40) {
                if self.narrowed.is_some() { self.restore_exec() } else { self.narrow_exec() }
            }
            let from = if self.u.chance(10) { self.u.below(registers.len()) } else { from };
            let inst = self.emit(op, [def(registers[to]), registers[from].into()]);
            self.function[inst].operands.extend((op == Op::Copy).then_some(exec));
            // The lanes that are off keep the old value, so it must stay live.
            if self.narrowed.is_some() {
                self.function[inst].operands.push(implicit(RegOperand::read(registers[to])));
            }
            self.interrupt();
        }
        self.restore_exec();
        self.observe(&registers.map(|reg| implicit(RegOperand::read(reg))));
    }
}
