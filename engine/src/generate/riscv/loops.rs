//! Counted loops. A loop is a statement, or computes the value that it carries.

use smallvec::SmallVec;

use super::Generator;
use super::config::Feature;
use super::emit::Test;
use super::memory::LOOP_STEP;
use super::value::{Avl, Ty, Value, Want};
use crate::generate::Choose;
use crate::generate::builder::Phi;
use crate::mir::{Block, VReg};

const MAX_LOOP_NESTING: u8 = 2;
const MAX_TRIPS: i64 = 4;

/// How a loop counts its trips.
#[derive(Clone, Copy)]
enum Count {
    Down,
    UpTo(VReg),
    /// Down by the `vl` that each trip gets for the elements that remain. That is the loop's usual AVL.
    Strips,
}

/// The first block of a loop, and its PHIs.
struct Header {
    block: Block,
    count: Count,
    counter: Phi,
    pointers: Option<[Phi; 2]>,
    carried: SmallVec<[(Want, Phi); 3]>,
}

impl Generator<'_, '_> {
    pub(super) fn can_loop(&self) -> bool {
        self.can_branch() && self.loops < MAX_LOOP_NESTING
    }

    pub(super) fn repetition(&mut self, want: Option<Want>) -> Option<Value> {
        (self.nesting, self.loops) = (self.nesting + 1, self.loops + 1);
        let result = if self.applies(Feature::Irreducible) { self.two_entries(want) } else { self.one_entry(want) };
        (self.nesting, self.loops) = (self.nesting - 1, self.loops - 1);
        result
    }

    /// A cycle of two halves, which a branch enters at either.
    fn two_entries(&mut self, want: Option<Want>) -> Option<Value> {
        let want = want.map(Want::deeper);
        let trips = self.trips();
        let first = want.map(|want| self.value(Want { depth: 0, ..want }).reg);
        let test = self.test();
        let (before, scope) = (self.builder.block(), self.scope());
        let [upper, lower, exit] = [(); 3].map(|()| self.builder.new_block());
        self.branch(test, lower, upper);
        let half = |this: &mut Self, block, other: Option<(VReg, Option<VReg>, Block)>| {
            this.builder.enter(block);
            let inputs =
                |first, next: Option<VReg>| [(first, before)].into_iter().chain(next.zip(other.map(|other| other.2)));
            let counter = this.builder.phi(this.names.gpr, inputs(trips, other.map(|other| other.0)));
            let carried = want.zip(first).map(|(want, first)| {
                this.builder.phi(this.names.class(want.ty), inputs(first, other.and_then(|other| other.1)))
            });
            this.filler(want.is_none());
            let next = want.zip(carried).map(|(want, phi)| this.next_value(want, phi.reg).reg);
            this.restore(scope);
            (counter, carried, next)
        };
        let (counter, carried, next) = half(self, upper, None);
        let end = self.builder.block();
        self.builder.jump(lower);
        let (left, _, last) = half(self, lower, Some((counter.reg, next, end)));
        let left = self.add(left.reg, -1);
        self.builder.feed(counter, left);
        carried.zip(last).into_iter().for_each(|(phi, last)| self.builder.feed(phi, last));
        let test = self.count_test(Count::Down, left, true);
        self.branch(test, upper, exit);
        self.builder.enter(exit);
        want.zip(last).map(|(want, last)| want.met_by(last))
    }

    /// A loop that may carry values, advance its pointers, and have a second exit.
    fn one_entry(&mut self, want: Option<Want>) -> Option<Value> {
        let (outer_avl, outer_bases) = (self.avl, self.bases);
        let mut join = self.new_join(want);
        let header = self.loop_header(join.want);

        let tests_first = self.u.chance(20);
        let mut scope = None;
        if tests_first || self.applies(Feature::EarlyExits) {
            let test = if tests_first { self.count_test(header.count, header.counter.reg, false) } else { self.test() };
            let rest = self.builder.new_block();
            self.reach(&mut join);
            self.branch(test, join.block, rest);
            scope = Some(self.scope());
            self.builder.enter(rest);
        }

        self.filler(want.is_none());
        let (counter, carried) = self.next_trip(&header);
        if tests_first {
            self.builder.jump(header.block);
        } else {
            // The last value, or the one before it, which the next overwrites.
            let last =
                join.want.map(|want| want.met_by(if self.u.chance(20) { header.carried[0].1.reg } else { carried[0] }));
            join.inputs.extend(last.map(|value| (value, self.builder.block())));
            let test = self.count_test(header.count, counter, true);
            self.branch(test, header.block, join.block);
        }

        scope.into_iter().for_each(|scope| self.restore(scope));
        (self.avl, self.bases) = (outer_avl, outer_bases);
        if let [(value, _)] = join.inputs[..] {
            self.builder.enter(join.block);
            return Some(value);
        }
        self.merge(join)
    }

    /// Ends the preheader and begins the loop. The first value that it carries is the `result`.
    fn loop_header(&mut self, result: Option<Want>) -> Header {
        let (count, start) = self.loop_count();
        let mut wants: SmallVec<[Want; 3]> = result.into_iter().collect();
        for _ in 0..self.u.pick(&[0, 0, 1, 1, 2]) {
            wants.push(Want::new(self.any_type(), self.avl, 2));
        }
        let firsts: SmallVec<[VReg; 3]> = wants.iter().map(|&want| self.value(Want { depth: 0, ..want }).reg).collect();

        let (preheader, block) = (self.builder.block(), self.builder.new_block());
        self.builder.jump(block);
        self.builder.enter(block);
        let mut phi = |ty, first| self.builder.phi(self.names.class(ty), [(first, preheader)]);
        let header = Header {
            block,
            count,
            counter: phi(Ty::Int, start),
            pointers: self.u.chance(40).then(|| self.bases.map(|base| phi(Ty::Int, base))),
            carried: wants.iter().zip(firsts).map(|(&want, first)| (want, phi(want.ty, first))).collect(),
        };

        self.bases = header.pointers.map_or(self.bases, |pointers| pointers.map(|phi| phi.reg));
        self.lengths.push(header.counter.reg);
        self.values.push(Value::defined(header.counter.reg, Ty::Int));
        self.values.extend(header.carried.iter().map(|(want, phi)| want.met_by(phi.reg)));
        if matches!(count, Count::Strips) {
            self.avl = Avl::Reg(self.granted_length(Avl::Reg(header.counter.reg), self.vtype));
        }
        header
    }

    /// Completes the PHIs of `header` from the latch. Returns the new counter and carried values.
    fn next_trip(&mut self, header: &Header) -> (VReg, SmallVec<[VReg; 3]>) {
        let carried: SmallVec<_> =
            header.carried.iter().map(|&(want, phi)| self.next_value(want, phi.reg).reg).collect();
        header.carried.iter().zip(&carried).for_each(|(&(_, phi), &next)| self.builder.feed(phi, next));
        for pointer in header.pointers.into_iter().flatten() {
            let next = self.add(pointer.reg, LOOP_STEP);
            self.builder.feed(pointer, next);
        }
        let counter = match header.count {
            Count::Down => self.add(header.counter.reg, -1),
            Count::UpTo(_) => self.add(header.counter.reg, 1),
            Count::Strips => self.builder.op(self.names.sub, [header.counter.reg.into(), self.avl.into()]),
        };
        self.builder.feed(header.counter, counter);
        (counter, carried)
    }

    /// The kind of count, and the counter's first value.
    fn loop_count(&mut self) -> (Count, VReg) {
        if self.applies(Feature::Vectors) && self.u.chance(40) {
            let any = self.defined_scalar();
            return (Count::Strips, self.low_bits(any, 15));
        }
        let trips = self.trips();
        if self.u.chance(40) { (Count::UpTo(trips), self.constant(0)) } else { (Count::Down, trips) }
    }

    fn trips(&mut self) -> VReg {
        if self.u.chance(40) {
            let any = self.defined_scalar();
            let small = self.low_bits(any, MAX_TRIPS - 1);
            self.add(small, 1)
        } else {
            let trips = self.u.between(2, MAX_TRIPS);
            self.constant(trips)
        }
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
