//! Branches and loops. Each is a region with one entry, so scopes are all that dominance needs.
//!
//! A region is a statement, or computes a value that a PHI merges. Every loop counts to a bound.

use smallvec::SmallVec;

use super::Generator;
use super::builder::{Draft, Phi, Test};
use super::config::Feature;
use super::memory::{LOOP_STEP, Region};
use super::value::{Avl, Ty, Value, Want};
use crate::generate::Choose;
use crate::mir::{Block, Operand, VReg};

const MAX_NESTING: u8 = 3;
const MAX_LOOP_NESTING: u8 = 2;
const MAX_TRIPS: i64 = 4;

/// Where the arms of a region meet.
struct Join {
    block: Block,
    want: Option<Want>,
    inputs: SmallVec<[(Value, Block); 4]>,
}

/// How a loop counts its trips.
#[derive(Clone, Copy)]
enum Count {
    Down,
    UpTo(VReg),
    /// Down by the `vl` that each trip gets for the elements that remain.
    Strips,
}

impl Generator<'_, '_> {
    pub(super) fn can_branch(&self) -> bool {
        self.nesting < MAX_NESTING && !self.is_overfull()
    }

    pub(super) fn can_loop(&self) -> bool {
        self.can_branch() && self.loops < MAX_LOOP_NESTING
    }

    /// A triangle, a diamond or a cascade, some of whose arms may leave the function.
    pub(super) fn choice(&mut self, want: Option<Want>) -> Option<Value> {
        if let Some(want) = want.filter(|want| want.ty == Ty::Int && self.has(Feature::KnownTests)) {
            return self.zero_for_zero(want);
        }
        self.nesting += 1;
        let mut join = Join { block: self.builder.new_block(), want: want.map(Want::deeper), inputs: SmallVec::new() };
        if self.has(Feature::Spares) {
            self.spare();
        }
        let tail = self.common_tail();
        let mut scope = None;
        for _ in 0..self.u.pick(&[1, 1, 1, 2]) {
            let next = self.builder.new_block();
            let test = self.test();
            if tail.is_empty() && self.u.chance(35) {
                self.reach(&mut join);
                self.branch(test, join.block, next);
            } else {
                let arm = self.builder.new_block();
                self.branch(test, next, arm);
                self.builder.enter(arm);
                let inner = self.scope();
                if self.has(Feature::EarlyExits) {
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
        self.arm(&mut join, &tail);
        scope.into_iter().for_each(|scope| self.restore(scope));
        self.nesting -= 1;
        self.merge(join)
    }

    /// `x == 0 ? 0 : f(x)`, where the branch already tells that a register holds the result.
    fn zero_for_zero(&mut self, want: Want) -> Option<Value> {
        self.nesting += 1;
        let subject = self.value(want.other(Ty::Int).defined());
        let [if_zero, otherwise, block] = [(); 3].map(|()| self.builder.new_block());
        let mut join =
            Join { block, want: Some(Want { seed: Some(subject), ..want.deeper() }), inputs: SmallVec::new() };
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

    fn arm(&mut self, join: &mut Join, tail: &[Draft]) {
        self.filler(join.want.is_none());
        self.reach(join);
        self.emit_all(tail);
        self.builder.jump(join.block);
    }

    /// A few stores that end every arm alike.
    fn common_tail(&mut self) -> Vec<Draft> {
        let length = if self.has(Feature::CommonTails) { self.u.between(1, 4) } else { 0 };
        let want = Want::new(Ty::Int, self.avl, 0);
        (0..length).filter_map(|_| self.draft_store(want, Region::Output)).collect()
    }

    fn emit_all(&mut self, drafts: &[Draft]) {
        for draft in drafts {
            self.builder.emit(draft);
        }
    }

    fn filler(&mut self, is_needed: bool) {
        if is_needed || (self.has_room() && self.u.chance(30)) {
            self.statement(2);
        }
    }

    /// Computes the value for an edge to `join` from the block that this ends in.
    fn reach(&mut self, join: &mut Join) {
        if let Some(want) = join.want {
            let value = self.value(want);
            join.inputs.push((value, self.builder.block()));
        }
    }

    fn merge(&mut self, join: Join) -> Option<Value> {
        self.builder.enter(join.block);
        let want = join.want?;
        let phi =
            self.builder.phi(self.names.class(want.ty), join.inputs.iter().map(|(value, from)| (value.reg, *from)));
        Some(want.met_by(phi.reg))
    }

    fn branch(&mut self, test: Test, taken: Block, otherwise: Block) {
        let hint = self.has(Feature::Probabilities).then(|| self.u.pick(&[50, 1, 99, 20, 80]));
        self.builder.branch(test, taken, otherwise, hint);
    }

    /// A comparison of defined values, which the start states mostly take both ways.
    fn test(&mut self) -> Test {
        let want = Want::new(Ty::Int, self.avl, 1).defined();
        let is_known = self.has(Feature::KnownTests);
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

    /// A counted loop that may carry values, advance its pointers, and have a second exit.
    pub(super) fn repetition(&mut self, want: Option<Want>) -> Option<Value> {
        (self.nesting, self.loops) = (self.nesting + 1, self.loops + 1);
        let mut join = Join { block: self.builder.new_block(), want: want.map(Want::deeper), inputs: SmallVec::new() };
        let (count, start) = self.loop_count();
        let mut wants: SmallVec<[Want; 3]> = join.want.into_iter().collect();
        for _ in 0..self.u.pick(&[0, 0, 1, 1, 2]) {
            wants.push(Want::new(self.any_type(), self.avl, 2));
        }
        let firsts: SmallVec<[VReg; 3]> = wants.iter().map(|&want| self.value(Want { depth: 0, ..want }).reg).collect();
        let (outer_avl, outer_bases) = (self.avl, self.bases);

        let (preheader, header) = (self.builder.block(), self.builder.new_block());
        self.builder.jump(header);
        self.builder.enter(header);
        let counter = self.builder.phi(self.names.gpr, [(start, preheader)]);
        let advances = self.u.chance(40);
        let pointers = advances.then(|| outer_bases.map(|base| self.builder.phi(self.names.gpr, [(base, preheader)])));
        let carry =
            |(want, first): (&Want, VReg)| (*want, self.builder.phi(self.names.class(want.ty), [(first, preheader)]));
        let carried: SmallVec<[(Want, Phi); 3]> = wants.iter().zip(firsts).map(carry).collect();
        self.bases = pointers.map_or(outer_bases, |pointers| pointers.map(|phi| phi.reg));
        self.lengths.push(counter.reg);
        self.values.push(Value::defined(counter.reg, Ty::Int));
        self.values.extend(carried.iter().map(|(want, phi)| want.met_by(phi.reg)));
        let strip = matches!(count, Count::Strips).then(|| self.granted_length(Avl::Reg(counter.reg), self.vtype));
        self.avl = strip.map_or(outer_avl, Avl::Reg);

        let tests_first = self.u.chance(20);
        let mut scope = None;
        if tests_first || self.has(Feature::EarlyExits) {
            let test = if tests_first { self.count_test(count, counter.reg, false) } else { self.test() };
            let rest = self.builder.new_block();
            self.reach(&mut join);
            self.branch(test, join.block, rest);
            scope = Some(self.scope());
            self.builder.enter(rest);
        }

        self.filler(want.is_none());
        let nexts: SmallVec<[Value; 3]> = carried.iter().map(|&(want, phi)| self.next_value(want, phi.reg)).collect();
        carried.iter().zip(&nexts).for_each(|((_, phi), next)| self.builder.feed(*phi, next.reg));
        for pointer in pointers.into_iter().flatten() {
            let next = self.add(pointer.reg, LOOP_STEP);
            self.builder.feed(pointer, next);
        }
        let next = match (count, strip) {
            (_, Some(strip)) => self.builder.op(self.names.sub, [counter.reg.into(), strip.into()]),
            (Count::UpTo(_), _) => self.add(counter.reg, 1),
            _ => self.add(counter.reg, -1),
        };
        self.builder.feed(counter, next);
        if tests_first {
            self.builder.jump(header);
        } else {
            // The last value, or the one before it, which the next overwrites.
            let last = join.want.map(|want| if self.u.chance(20) { want.met_by(carried[0].1.reg) } else { nexts[0] });
            join.inputs.extend(last.map(|value| (value, self.builder.block())));
            let test = self.count_test(count, next, true);
            self.branch(test, header, join.block);
        }

        scope.into_iter().for_each(|scope| self.restore(scope));
        (self.avl, self.bases) = (outer_avl, outer_bases);
        (self.nesting, self.loops) = (self.nesting - 1, self.loops - 1);
        if let [(value, _)] = join.inputs[..] {
            self.builder.enter(join.block);
            return Some(value);
        }
        self.merge(join)
    }

    /// The kind of count, and the counter's first value.
    fn loop_count(&mut self) -> (Count, VReg) {
        if self.has(Feature::Vectors) && self.u.chance(40) {
            let any = self.defined_scalar();
            return (Count::Strips, self.low_bits(any, 15));
        }
        let trips = if self.u.chance(40) {
            let any = self.defined_scalar();
            let small = self.low_bits(any, MAX_TRIPS - 1);
            self.add(small, 1)
        } else {
            let trips = self.u.between(2, MAX_TRIPS);
            self.constant(trips)
        };
        if self.u.chance(40) { (Count::UpTo(trips), self.constant(0)) } else { (Count::Down, trips) }
    }

    /// The test that `counter` has trips left, or that it has none.
    fn count_test(&mut self, count: Count, counter: VReg, has_trips_left: bool) -> Test {
        let names = self.names;
        let (operands, ordered) = match count {
            Count::UpTo(bound) => ([counter.into(), bound.into()], true),
            Count::Down | Count::Strips => ([counter.into(), names.zero.into()], false),
        };
        let (more, done) = if ordered && self.u.chance(50) { (names.bltu, names.bgeu) } else { (names.bne, names.beq) };
        Test { opcode: if has_trips_left { more } else { done }, operands }
    }

    /// What a loop hands to its next trip: mostly something made from `current`.
    fn next_value(&mut self, want: Want, current: VReg) -> Value {
        self.value(Want { seed: Some(want.met_by(current)), depth: want.depth.max(1), ..want })
    }
}
