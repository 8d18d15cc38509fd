//! Loops. A counter that starts at 0 ends each after at most four rounds, also with no lane active.
//!
//! Lanes leave a divergent loop in different rounds, while a scalar register keeps only the last
//! round's value. So a scalar leaves through a VGPR that is written inside the loop, and a mask
//! through a `vreg_1` or a merge in each round.

use smallvec::SmallVec;

use super::Generator;
use super::catalog::Group;
use super::config::Feature;
use super::names::Op;
use super::region::Scope;
use super::sources::Hint;
use super::values::{Kind, Origin, SCALAR, VECTOR, Value};
use crate::generate::Choose;
use crate::generate::builder::{Phi, def, implicit};
use crate::generate::scope::Mark;
use crate::mir::{Block, Operand, RegOperand};

/// The most statements before and after a break.
const BODY_LENGTH: i64 = 4;

/// One less than the most rounds, and a mask of low bits.
const LAST_ROUND: i64 = 3;

#[derive(Clone, Copy)]
pub(super) struct Counter {
    /// The rounds begun, this one included.
    rounds: Value,
    /// The loop ends when `rounds` is above it.
    limit: Value,
}

/// A loop whose back edge is still missing.
struct Open {
    header: Block,
    scope: Scope,
    counter: Counter,
    /// The counter's PHI, those for the caller, and those that carry any value, each with its result.
    phis: SmallVec<[(Phi, Value); 8]>,
    first_free_phi: usize,
    /// How many of the last PHIs hand their values round.
    rotating: usize,
}

impl Generator<'_, '_> {
    /// Starts a loop with a PHI for each of `initial` that the caller completes.
    fn open_loop(&mut self, is_divergent: bool, initial: &[Value]) -> Open {
        let (kind, and) = if is_divergent { (VECTOR, Op::VectorAnd) } else { (SCALAR, Op::ScalarAnd) };
        let source = self.loop_bound(kind);
        let limit = self.define(kind, and, [self.read(source), LAST_ROUND.into()]);
        let counter_kind = if is_divergent && self.u.chance(30) { VECTOR } else { SCALAR };
        let zero = self.constant(counter_kind, 0);
        let mut inputs: SmallVec<[_; 8]> = SmallVec::from_slice(&[(counter_kind, self.whole(zero))]);
        inputs.extend(initial.iter().map(|&value| (value.kind, value)));
        for kind in self.phi_kinds(true) {
            inputs.push((kind, self.phi_input(kind)));
        }
        let rotating = if self.sometimes(Feature::Rotations, 70) { self.u.pick(&[2, 2, 3]) } else { 0 };
        let kind = if rotating > 0 { self.u.pick(&[VECTOR, VECTOR, Kind::Vector(2), SCALAR]) } else { VECTOR };
        inputs.extend((0..rotating).map(|_| (kind, self.phi_input(kind))));

        let (before, header) = (self.builder.block(), self.next_block());
        let scope = self.open_loop_region(is_divergent);
        let mut phis = SmallVec::<[_; 8]>::new();
        for (kind, input) in inputs {
            let phi = self.builder.phi(self.class(kind), [(input.reg, before)]);
            phis.push((phi, Value::new(phi.reg, kind)));
        }
        let first_free_phi = 1 + initial.len();
        let previous = self.read(phis[0].1);
        let rounds = match counter_kind {
            SCALAR => self.define(SCALAR, Op::ScalarAdd, [previous, 1.into()]),
            _ => self.define(VECTOR, Op::VectorAdd, [1.into(), previous, 0.into()]),
        };
        self.builder.set_used(rounds.reg, true);
        self.offer(rounds);
        self.values.extend(phis[first_free_phi..].iter().map(|phi| phi.1));
        Open { header, scope, counter: Counter { rounds, limit }, phis, first_free_phi, rotating }
    }

    /// Mostly an input, whose low bits vary; a computed value's are often zero.
    fn loop_bound(&mut self, kind: Kind) -> Value {
        if !self.config.mixes_banks && self.u.chance(30) {
            return self.pick(kind);
        }
        let horizon = self.values.set_horizon(Some(Mark::START));
        let source = self.pick(kind);
        self.values.set_horizon(horizon);
        source
    }

    /// The values that go round to the free PHIs.
    fn carried(&mut self, open: &Open) -> SmallVec<[Value; 4]> {
        let free = &open.phis[open.first_free_phi..];
        let unread: SmallVec<[_; 4]> =
            free.iter().map(|phi| phi.1.reg).filter(|&reg| !self.builder.is_used(reg)).collect();
        let (others, rotating) = free.split_at(free.len() - open.rotating);
        let mut carried: SmallVec<_> = others.iter().map(|phi| self.phi_input(phi.1.kind)).collect();
        carried.extend(rotating.iter().cycle().skip(1).take(open.rotating).map(|phi| phi.1));
        // Going round does not make a value observable.
        unread.into_iter().for_each(|reg| self.builder.set_used(reg, false));
        carried
    }

    fn add_back_edge(&mut self, open: &Open, values: impl IntoIterator<Item = Value>) {
        for (phi, value) in open.phis.iter().zip([open.counter.rounds].into_iter().chain(values)) {
            self.builder.feed_without_use(phi.0, value.reg);
        }
    }

    /// The lanes whose last round this is, and perhaps others.
    pub fn is_spent(&mut self, counter: Counter) -> Value {
        let spent = self.define(Kind::Mask, Op::VectorAbove, [self.read(counter.rounds), self.read(counter.limit)]);
        if !self.sometimes(Feature::MaskLogic, 30) {
            return spent;
        }
        let others = self.pick(Kind::Mask);
        self.define(Kind::Mask, Op::MaskOr, [self.read(spent), self.read(others)])
    }

    pub fn divergent_loop(&mut self) {
        let mask_leaves = self.sometimes(Feature::MaskPhis, 60);
        let mut initial = SmallVec::<[_; 2]>::from_slice(&[self.constant_mask(false)]);
        if mask_leaves && !self.config.has_booleans {
            initial.push(self.define(Kind::Mask, Op::ImplicitDef, []));
        }
        let (open, first_computation) = (self.open_loop(true, &initial), self.history.len());
        if self.sometimes(Feature::Invariants, 50) {
            self.invariant();
        }
        self.statements(BODY_LENGTH);
        let breaks = self.sometimes(Feature::Breaks, 50).then(|| self.divergent_if(Some(open.counter))).flatten();

        let carried = self.carried(&open);
        let mut leaving = self.leaving_values(&open.scope);
        let merged = open.phis[..open.first_free_phi].get(2).map(|phi| {
            let mask = self.pick(Kind::Mask);
            self.merge(self.read(phi.1), mask)
        });
        leaving.extend(merged);
        if mask_leaves && merged.is_none() {
            let boolean = self.pick(Kind::Boolean);
            leaving.push(if self.config.edge { boolean } else { self.as_phi_input(boolean, Kind::Boolean) });
        }
        leaving.iter().for_each(|value| self.builder.set_used(value.reg, true));
        self.observe_from(open.scope.first_value());

        let mut left = open.phis[1].1;
        if self.config.edge && self.u.chance(25) {
            let early = self.condition();
            left = self.add_to_exits(early, left);
        }
        let exits = match breaks {
            Some(exits) => self.convert(exits, Kind::Mask),
            None => self.is_spent(open.counter),
        };
        let left = self.add_to_exits(exits, left);
        self.observe_from(open.scope.first_value());
        self.add_back_edge(&open, [left].into_iter().chain(merged).chain(carried));
        self.emit_control(Op::Loop, [self.read(left), open.header.into()]);

        let latch = self.builder.block();
        self.next_block();
        self.values.forget_since(open.scope.first_value());
        self.close_keeping_values(open.scope);
        self.leave_divergent_loop(latch, left, &leaving);
        self.look_back(first_computation, &leaving);
    }

    /// Code after a loop that depends on it, or seems to. A loop spends most budgets, so none is needed.
    fn look_back(&mut self, first_computation: usize, leaving: &[Value]) {
        if self.sometimes(Feature::Repeats, 60) {
            self.repeat_since(first_computation);
        } else if !leaving.is_empty() && self.u.chance(40) {
            self.operate_any(Group::VectorAlu);
        }
    }

    fn add_to_exits(&mut self, exits: Value, left: Value) -> Value {
        let all = self.saved_lanes();
        self.emit(Op::IfBreak, [def(all.reg), self.read(exits), self.read(left)]);
        all
    }

    /// The loop's vectors and `vreg_1`s, and copies of some of its scalars.
    fn leaving_values(&mut self, scope: &Scope) -> Vec<Value> {
        let mut leaving = Vec::new();
        for value in self.values.since(scope.first_value()) {
            match value.kind {
                Kind::Vector(_) if !self.builder.is_used(value.reg) || self.u.chance(50) => leaving.push(value),
                // It cannot have an exit PHI, and may have left an inner loop without one.
                Kind::Boolean if value.origin == Origin::Opaque && !self.config.edge => {}
                Kind::Boolean if !self.builder.is_used(value.reg) && self.u.chance(50) => leaving.push(value),
                Kind::Scalar(_) if scope.is_outermost() && self.sometimes(Feature::LateScalars, 50) => {
                    leaving
                        .extend(self.operate_quietly(Group::VectorAlu, &[Hint::Value(value), Hint::Constant]).first());
                    self.late_scalars.push(value);
                }
                Kind::Scalar(words) if self.u.chance(35) => {
                    let exec = RegOperand::read(self.names.exec);
                    let reads_exec = self.u.chance(60).then(|| implicit(exec));
                    let sources: [Option<Operand>; 2] = [Some(self.read(value)), reads_exec];
                    leaving.push(self.define(Kind::Vector(words), Op::Copy, sources.into_iter().flatten()));
                }
                _ => {}
            }
        }
        leaving
    }

    /// Fills the start of the exit block. Instruction selection passes values through PHIs; later passes drop them.
    fn leave_divergent_loop(&mut self, latch: Block, left: Value, leaving: &[Value]) {
        for &value in leaving {
            let may_have_phi = value.first_word.is_none() && value.origin != Origin::Opaque;
            // LLVM merges a `vreg_1` PHI rightly only for readers behind such a PHI.
            let needs_phi = value.kind == Kind::Boolean && !self.config.edge && self.is_phi_result(value);
            let has_phi = needs_phi || may_have_phi && (self.config.mixes_banks || self.u.chance(40));
            let value = match value.kind {
                kind if has_phi => self.phi(kind, [(value.reg, latch)]),
                Kind::Boolean => Value { origin: Origin::Opaque, ..value },
                _ => Value { is_uniform: false, is_exact: false, ..value },
            };
            self.builder.set_used(value.reg, false);
            self.offer(value);
        }
        self.emit_control(Op::EndCf, [self.read(left)]);
    }

    fn is_phi_result(&self, value: Value) -> bool {
        let function = self.builder.function();
        let mut phis = function.blocks().iter().flat_map(|&block| function.phis(block));
        phis.any(|phi| function[phi].operands[0].vreg() == Some(value.reg))
    }

    pub fn uniform_loop(&mut self) {
        let kinds = if self.u.chance(40) { self.phi_kinds(true) } else { SmallVec::new() };
        let open = self.open_loop(false, &[]);
        let mut exit = self.join(kinds);
        self.statements(BODY_LENGTH);
        let after_break = self.sometimes(Feature::Breaks, 50).then(|| {
            self.maybe_leave_to(&mut exit);
            let scope = self.open(false);
            self.statements(BODY_LENGTH);
            scope
        });
        let carried = self.carried(&open);
        self.add_back_edge(&open, carried);

        let inputs_last = self.config.has_booleans && self.sometimes(Feature::Interruptions, 8);
        if !inputs_last {
            self.arrive(&mut exit);
        }
        if let Some(scope) = after_break {
            self.close(scope);
        }
        // What the test computes on the side would not be defined after a break.
        let first_value = self.values.mark();
        let branch = self.test_for_another_round(open.counter);
        self.values.forget_since(first_value);
        if inputs_last {
            self.arrive(&mut exit);
        }
        self.emit(branch, [open.header.into()]);
        self.close_keeping_values(open.scope);
        let results = self.meet(&exit);
        self.values.extend(results);
    }

    /// Sets SCC or VCC, and returns the branch that goes round again.
    fn test_for_another_round(&mut self, counter: Counter) -> Op {
        let operands = [self.read(counter.rounds), self.read(counter.limit)];
        if self.sometimes(Feature::NegatedBranches, 40) {
            self.emit(Op::ScalarAbove, operands);
            self.scc_is_set = true;
            let is_spent = self.mask_of_scc();
            let goes_on = self.negation(is_spent, [0, 1, 1]);
            self.set_vcc(goes_on);
            return Op::BranchVccnz;
        }
        let (compare, branch) = self.u.pick(&[(Op::ScalarAtMost, Op::BranchScc1), (Op::ScalarAbove, Op::BranchScc0)]);
        self.emit(compare, operands);
        branch
    }
}
