//! Branches, laid out as LLVM's structurizer and instruction selection leave them.

use super::Generator;
use super::config::Feature;
use super::join::{Join, Values};
use super::loops::Counter;
use super::names::Op;
use super::values::{Kind, Value};
use crate::generate::Choose;
use crate::generate::builder::def;
use crate::mir::{Block, Operand, RegFlags};

/// The most statements in one arm.
const ARM_LENGTH: i64 = 3;

impl Generator<'_, '_> {
    /// Emits one of the `SI_IF` family, whose write of exec instruction selection marks dead.
    pub fn emit_control(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) {
        let mut inst = self.inst(op, operands);
        for operand in inst.regs_mut().filter(|operand| operand.is_def() && operand.is_implicit()) {
            operand.flags |= RegFlags::DEAD;
        }
        self.append(inst);
    }

    /// A register for the lanes that one of the `SI_IF` family turns off.
    pub fn saved_lanes(&mut self) -> Value {
        Value::new(self.builder.new_vreg(self.names.class(Kind::Mask)), Kind::Mask)
    }

    /// Emits `SI_IF` or `SI_ELSE`, and goes on in the region that it guards.
    fn guard(&mut self, op: Op, lanes: Value, skip_to: Block) -> Value {
        let saved = self.saved_lanes();
        self.emit_control(op, [def(saved.reg), self.read(lanes), skip_to.into()]);
        self.next_block();
        saved
    }

    /// A region that ends at `join`.
    fn arm(&mut self, join: &mut Join, is_divergent: bool) {
        let scope = self.open(is_divergent);
        self.statements(ARM_LENGTH);
        if self.sometimes(Feature::Breaks, 20) {
            self.maybe_leave_to(join);
            self.statements(1);
        }
        self.arrive(join);
        self.close(scope);
    }

    /// A uniform branch to `join`. Goes on where it is not taken.
    pub fn maybe_leave_to(&mut self, join: &mut Join) {
        // Merging masks writes SCC, so only copies can stand between a test and its branch.
        let inputs_last =
            self.config.has_booleans && join.exit_of.is_none() && self.sometimes(Feature::Interruptions, 8);
        if !inputs_last {
            self.arrive(join);
        }
        let branch = self.uniform_test();
        if inputs_last {
            self.arrive(join);
        }
        self.emit(branch, [join.block.into()]);
        self.next_block();
    }

    /// A divergent `if`. With `exit_of`, the lanes that skip it break out of that loop; returns the lanes that leave.
    pub fn divergent_if(&mut self, exit_of: Option<Counter>) -> Option<Value> {
        let mut kinds = self.phi_kinds(false);
        kinds.insert_many(0, exit_of.map(|_| self.travelling_mask()));
        let mut join = self.join(kinds);
        join.exit_of = exit_of;
        let condition = self.condition();
        self.builder.set_used(condition.reg, true);
        self.skip_with(&mut join, None);
        let is_spelled_out = self.config.edge && self.u.chance(35);
        let saved = if is_spelled_out {
            self.guard_by_hand(condition, join.block)
        } else {
            self.guard(Op::If, condition, join.block)
        };
        self.arm(&mut join, true);
        let mut phis = self.meet(&join).into_iter();
        if is_spelled_out {
            self.emit(Op::MaskOr, [def(self.names.exec), self.names.exec.into(), self.read(saved)]);
        } else {
            self.emit_control(Op::EndCf, [self.read(saved)]);
        }
        let exit = exit_of.and_then(|_| phis.next());
        self.values.extend(phis);
        exit
    }

    /// Both arms in turn, with a block between them that switches the lanes.
    pub fn divergent_if_else(&mut self) {
        let kinds = self.phi_kinds(false);
        let (mut flow, mut join) = (self.join(kinds.clone()), self.join(kinds));
        let condition = self.condition();
        self.skip_undefined(&mut flow);
        let waiting = self.guard(Op::If, condition, flow.block);
        self.arm(&mut flow, true);
        let first_results = self.meet(&flow);
        self.skip_with(&mut join, Some(first_results));
        let finished = self.guard(Op::Else, waiting, join.block);
        self.arm(&mut join, true);
        let results = self.meet(&join);
        self.emit_control(Op::EndCf, [self.read(finished)]);
        self.values.extend(results);
    }

    pub fn uniform_if(&mut self) {
        let kinds = self.phi_kinds(true);
        let mut join = self.join(kinds);
        if self.u.chance(if self.has(Feature::CommonTails) { 80 } else { 35 }) {
            self.both_arms(&mut join);
        } else {
            self.maybe_leave_to(&mut join);
            self.arm(&mut join, false);
        }
        let results: Values = self.meet(&join);
        self.values.extend(results);
    }

    fn both_arms(&mut self, join: &mut Join) {
        let (branch, other) = (self.uniform_test(), self.builder.new_block());
        self.emit(branch, [other.into()]);
        self.next_block();
        self.arm(join, false);
        let tail = self.has(Feature::CommonTails).then(|| self.self_contained_run());
        self.continue_in(other, Some(join.block));
        self.arm(join, false);
        if let Some(tail) = tail.flatten() {
            self.duplicate(tail);
        }
    }

    /// A uniform branch around a second end of the function.
    pub fn early_exit(&mut self) {
        let (branch, rest) = (self.uniform_test(), self.builder.new_block());
        self.emit(branch, [rest.into()]);
        self.next_block();
        let scope = self.open(false);
        self.statements(ARM_LENGTH);
        self.exit(scope.first_value());
        self.close(scope);
        self.continue_in(rest, None);
    }
}
