//! Writes of exec that no pass emits: the edge shape.

use super::Generator;
use super::catalog::Group;
use super::names::Op;
use super::region::Scope;
use super::values::{Kind, Value};
use crate::generate::Choose;
use crate::generate::builder::def;
use crate::mir::Block;

/// A stretch of one block in which fewer lanes are active.
pub(super) struct Narrowed {
    saved: Value,
    scope: Scope,
}

impl Generator<'_, '_> {
    /// Turns lanes off in the middle of a block, unless some already are.
    pub fn narrow_exec(&mut self) {
        if self.narrowed.is_some() {
            return;
        }
        let (saved, exec) = (self.exec_copy(), self.names.exec);
        let writer = self.u.chance(40).then(|| self.family(self.catalog.group(Group::ExecWriter), |_| true)).flatten();
        if let Some(writer) = writer {
            let form = self.encoding(writer, Group::ExecWriter);
            self.operate(form, &[]);
            // A `SAVEEXEC` may also turn lanes on, in which no value is defined.
            if writer.alu.dst.is_some() {
                self.emit(Op::MaskAnd, [def(exec), exec.into(), self.read(saved)]);
            }
        } else {
            let (mask, op) = (self.pick(Kind::Mask), self.u.pick(&[Op::MaskAnd, Op::MaskAndNot]));
            self.emit(op, [def(exec), exec.into(), self.read(mask)]);
        }
        self.narrowed = Some(Narrowed { saved, scope: self.open(true) });
    }

    /// Undoes [`Generator::narrow_exec`]. It must happen before the block ends.
    pub fn restore_exec(&mut self) {
        let Some(Narrowed { saved, scope }) = self.narrowed.take() else { return };
        self.close(scope);
        let exec = self.names.exec;
        if self.u.chance(50) {
            self.emit(Op::MaskOr, [def(exec), exec.into(), self.read(saved)]);
        } else {
            self.emit(Op::MaskMove, [def(exec), self.read(saved)]);
        }
    }

    /// What `SI_IF` lowers to, but with either operation, and with the new mask open to other readers.
    pub fn guard_by_hand(&mut self, condition: Value, skip_to: Block) -> Value {
        let (saved, op) = (self.exec_copy(), self.u.pick(&[Op::MaskAnd, Op::MaskAndNot]));
        let entering = self.define(Kind::Mask, op, [self.read(saved), self.read(condition)]);
        if self.u.chance(50) {
            self.offer(Value::new(entering.reg, self.names.ballot()));
            if self.u.chance(50) {
                self.operate_any(Group::ScalarAlu);
            }
        }
        self.emit(Op::MoveTerm, [def(self.names.exec), self.read(entering)]);
        self.emit(Op::BranchExecz, [skip_to.into()]);
        self.next_block();
        saved
    }
}
