//! Branches. They form regions with one entry, so scopes are all that dominance needs.
//!
//! A region is a statement, or computes a value that a PHI merges.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::emit::{Draft, Test};
use super::memory::Region;
use super::value::{Ty, Value, Want};
use crate::generate::Choose;
use crate::isa::riscv::VType;
use crate::mir::{Block, Operand, VReg};

const MAX_NESTING: u8 = 3;

/// Where the arms of a region meet.
pub(super) struct Join {
    pub block: Block,
    pub want: Option<Want>,
    pub inputs: SmallVec<[(Value, Block); 4]>,
}

impl Generator<'_, '_> {
    pub(super) fn can_branch(&self) -> bool {
        self.nesting < MAX_NESTING && !self.is_overfull()
    }

    /// A triangle, a diamond or a cascade, some of whose arms may leave the function.
    pub(super) fn choice(&mut self, want: Option<Want>) -> Option<Value> {
        if let Some(want) = want.filter(|want| want.ty == Ty::Int && self.applies(Feature::KnownTests)) {
            return self.zero_for_zero(want);
        }
        self.nesting += 1;
        let mut join = self.new_join(want);
        if self.applies(Feature::Spares) {
            self.spare();
        }
        let tail = self.common_tail();
        let (mut scope, mut kept) = (None, None);
        for _ in 0..self.u.pick(&[1, 1, 1, 2]) {
            let next = self.builder.new_block();
            let test = self.test();
            if tail.is_empty() && self.u.chance(35) {
                self.reach(&mut join);
                kept = join.inputs.last().map(|input| input.0);
                self.branch(test, join.block, next);
            } else {
                let arm = self.builder.new_block();
                self.branch(test, next, arm);
                self.builder.enter(arm);
                let inner = self.scope();
                if self.applies(Feature::EarlyExits) {
                    self.filler(want.is_none());
                    self.emit_all(&tail);
                    self.leave();
                } else {
                    self.arm(&mut join, &tail);
                }
                self.restore(inner);
            }
            scope.get_or_insert_with(|| self.scope());
            self.builder.enter(next);
        }
        if let Some(kept) = kept.filter(|_| self.applies(Feature::Updates)) {
            self.consume(kept, 2);
        }
        self.arm(&mut join, &tail);
        scope.into_iter().for_each(|scope| self.restore(scope));
        self.nesting -= 1;
        self.merge(join)
    }

    /// `x == 0 ? 0 : f(x)`, where the branch already tells that a register holds the result.
    fn zero_for_zero(&mut self, want: Want) -> Option<Value> {
        self.nesting += 1;
        let subject = self.value(want.other(Ty::Int).defined());
        let [if_zero, otherwise] = [(); 2].map(|()| self.builder.new_block());
        let mut join = self.new_join(Some(Want { seed: Some(subject), ..want }));
        self.branch(
            Test { opcode: self.names.beq, operands: [subject.reg.into(), self.names.zero.into()] },
            if_zero,
            otherwise,
        );
        let scope = self.scope();
        self.builder.enter(otherwise);
        self.arm(&mut join, &[]);
        self.restore(scope);
        self.builder.enter(if_zero);
        self.filler(false);
        join.inputs.push((Value::defined(self.constant(0), Ty::Int), self.builder.block()));
        self.builder.jump(join.block);
        self.restore(scope);
        self.nesting -= 1;
        self.merge(join)
    }

    /// A length that one arm of a branch replaces, mostly after reading it. The other arm keeps it.
    pub(super) fn updated_length(&mut self, vtype: VType) -> VReg {
        self.nesting += 1;
        let old = if self.u.chance(50) {
            self.any_granted_length(vtype)
        } else {
            let any = self.defined_scalar();
            self.low_bits(any, 15)
        };
        let test = self.test();
        let (before, scope) = (self.builder.block(), self.scope());
        let [arm, join] = [(); 2].map(|()| self.builder.new_block());
        self.branch(test, join, arm);
        self.builder.enter(arm);
        if self.u.chance(80) {
            self.consume(Value::defined(old, Ty::Int), 2);
        }
        let new = (self.any_granted_length(vtype), self.builder.block());
        self.builder.jump(join);
        self.restore(scope);
        self.nesting -= 1;
        self.builder.enter(join);
        let length = self.builder.phi(self.names.gpr, [(old, before), new]).reg;
        self.lengths.push(length);
        length
    }

    /// Returns at once, in some runs.
    pub(super) fn guard(&mut self) {
        let [rest, exit] = [(); 2].map(|()| self.builder.new_block());
        let operands = [self.data_argument().into(), self.names.zero.into()];
        let opcode = self.u.pick(&[self.names.beq, self.names.blt]);
        self.branch(Test { opcode, operands }, exit, rest);
        self.builder.enter(exit);
        self.builder.emit(&Draft::new(self.names.ret, []));
        self.builder.enter(rest);
    }

    pub(super) fn new_join(&mut self, want: Option<Want>) -> Join {
        Join { block: self.builder.new_block(), want: want.map(Want::deeper), inputs: SmallVec::new() }
    }

    fn arm(&mut self, join: &mut Join, tail: &[Draft]) {
        self.filler(join.want.is_none());
        self.reach(join);
        self.emit_all(tail);
        self.builder.jump(join.block);
    }

    /// A few stores that end every arm alike.
    fn common_tail(&mut self) -> Vec<Draft> {
        let length = if self.applies(Feature::CommonTails) { self.u.between(1, 4) } else { 0 };
        let want = Want::new(Ty::Int, self.avl, 0);
        (0..length).filter_map(|_| self.draft_store(want, Region::Output)).collect()
    }

    fn emit_all(&mut self, drafts: &[Draft]) {
        for draft in drafts {
            self.builder.emit(draft);
        }
    }

    pub(super) fn filler(&mut self, is_needed: bool) {
        if is_needed || (self.has_room() && self.u.chance(30)) {
            self.statement(2);
        }
    }

    /// Computes the value for an edge to `join` from the block that this ends in.
    pub(super) fn reach(&mut self, join: &mut Join) {
        if let Some(want) = join.want {
            let value = self.value(want);
            join.inputs.push((value, self.builder.block()));
        }
    }

    pub(super) fn merge(&mut self, join: Join) -> Option<Value> {
        self.builder.enter(join.block);
        let want = join.want?;
        let phi =
            self.builder.phi(self.names.class(want.ty), join.inputs.iter().map(|(value, from)| (value.reg, *from)));
        Some(want.met_by(phi.reg))
    }

    pub(super) fn branch(&mut self, test: Test, taken: Block, otherwise: Block) {
        let hint = self.applies(Feature::Probabilities).then(|| self.u.pick(&[50, 1, 99, 20, 80]));
        self.builder.branch(test, taken, otherwise, hint);
    }

    /// A comparison of defined values, which the start states mostly take both ways.
    pub(super) fn test(&mut self) -> Test {
        let want = Want::new(Ty::Int, self.avl, 1).defined();
        let is_known = self.applies(Feature::KnownTests);
        let mut left = if is_known { self.small_constant() } else { self.value(want).reg };
        let right: Operand = match self.u.below(5) {
            _ if is_known => self.small_constant().into(),
            0 | 1 => self.value(want).reg.into(),
            2 => {
                left = self.low_bits(left, 1);
                let opcode = self.u.pick(&[self.names.beq, self.names.bne]);
                return Test { opcode, operands: [left.into(), self.names.zero.into()] };
            }
            3 => self.names.zero.into(),
            _ => {
                let bound = self.u.between(-1, 8);
                if self.u.chance(30) {
                    // A neighbouring constant can take the bound's place if the condition is reversed.
                    let neighbour = bound + self.u.pick(&[1, -1]);
                    let neighbour = self.constant(neighbour);
                    self.values.push(Value::defined(neighbour, Ty::Int));
                }
                self.constant(bound).into()
            }
        };
        let operands = if self.u.chance(30) { [right, left.into()] } else { [left.into(), right] };
        Test { opcode: self.u.pick(&self.names.branches), operands }
    }
}
