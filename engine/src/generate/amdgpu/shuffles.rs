//! Moves among a few physical VGPRs, with writes of exec between them: the edge shape.
//!
//! The register allocator leaves such moves too, but no pass then writes exec in their midst.

use super::Generator;
use super::config::Feature;
use super::names::Op;
use super::values::VECTOR;
use crate::generate::Choose;
use crate::generate::builder::{def, implicit};
use crate::mir::RegOperand;

/// Each move as its destination and source: a swap, a repeat, a move back, a chain, an overwritten source.
const PLANS: &[&[(usize, usize)]] =
    &[&[(2, 0), (0, 1), (1, 2)], &[(1, 0), (1, 0)], &[(1, 0), (0, 1)], &[(1, 0), (2, 1)], &[(1, 0), (0, 2), (2, 1)]];

impl Generator<'_, '_> {
    pub fn shuffle(&mut self) {
        self.restore_exec();
        let (registers, exec) = (self.names.spare_vectors, implicit(RegOperand::read(self.names.exec)));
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
            let mut inst = self.inst(op, [def(registers[to]), registers[from].into()]);
            inst.operands.extend((op == Op::Copy).then_some(exec));
            // The lanes that are off keep the old value, so it must stay live.
            if self.narrowed.is_some() {
                inst.operands.push(implicit(RegOperand::read(registers[to])));
            }
            self.append(inst);
            self.interrupt();
        }
        self.restore_exec();
        self.observe(&registers.map(|reg| implicit(RegOperand::read(reg))));
    }
}
