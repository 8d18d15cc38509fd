//! Atomic accesses and fences, as events that the candidate must repeat in order, and no less strongly.
//!
//! An atomic load or store needs nothing from a backend, because its memory operand marks it. For a
//! read-modify-write, a backend calls [`Env::begin_update`], then [`Env::update`] or [`Env::compare_exchange`]
//! for each lane, and then [`Env::end_access`]. That shows as a load and a store, so a pseudo equals its expansion.
//!
//! Other threads run at each fence, and before each read-modify-write that acquires or releases. They see
//! and change memory as a callee does, so a plain access that crosses such a point is noticed.

use super::access::Location;
use super::behaviour::{EventKind, What};
use super::env::Env;
use super::escapes::Callee;
use super::promises::Promise;
use super::start::mix;
use super::stop::Stop;
use crate::mir::{Atomic, Inst, InstData, Ordering};
use crate::semantics::{AtomicOp, Cond, Word};

bitflags::bitflags! {
    /// The pairs of an earlier and a later access that an instruction keeps in order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Order: u8 {
        const LOAD_LOAD = 1 << 0;
        const LOAD_STORE = 1 << 1;
        const STORE_STORE = 1 << 2;
        const STORE_LOAD = 1 << 3;
        /// An earlier access to a device, and a later one.
        const AFTER_DEVICE = 1 << 4;
        const BEFORE_DEVICE = 1 << 5;
        /// No other thread comes between the load and the store of a read-modify-write.
        const INDIVISIBLE = 1 << 6;

        const ACQUIRE = Self::LOAD_LOAD.bits() | Self::LOAD_STORE.bits();
        const RELEASE = Self::LOAD_STORE.bits() | Self::STORE_STORE.bits();
    }
}

impl Order {
    pub fn of(ordering: Ordering) -> Order {
        match ordering {
            Ordering::Unordered | Ordering::Monotonic => Order::empty(),
            Ordering::Acquire => Order::ACQUIRE,
            Ordering::Release => Order::RELEASE,
            Ordering::AcquireRelease => Order::ACQUIRE | Order::RELEASE,
            Ordering::SequentiallyConsistent => Order::ACQUIRE | Order::RELEASE | Order::STORE_LOAD,
        }
    }

    /// For an immediate that holds one of LLVM's `AtomicOrdering`.
    pub fn of_operand(operand: i64) -> Option<Order> {
        use Ordering::*;
        let orderings = [(2, Monotonic), (4, Acquire), (5, Release), (6, AcquireRelease), (7, SequentiallyConsistent)];
        orderings.into_iter().find(|row| row.0 == operand).map(|row| Order::of(row.1))
    }

    /// `None` for an `unordered` access, which passes may treat as a plain one.
    pub fn of_access(atomic: &Atomic) -> Option<Order> {
        let ordering = atomic.ordering.filter(|&ordering| ordering != Ordering::Unordered)?;
        Some(Order::of(ordering) | atomic.failure_ordering.map_or(Order::empty(), Order::of))
    }

    /// The part that falls to a store, or to a load.
    pub fn of_half(self, is_store: bool) -> Order {
        let own = if is_store { Order::RELEASE } else { Order::ACQUIRE };
        self & Order::INDIVISIBLE | if self.contains(own) { own } else { Order::empty() }
    }

    /// As an observed value, which any stronger order refines.
    pub fn at_least(self) -> Word {
        Word { bits: self.bits().into(), undef: !u64::from(self.bits()) }
    }
}

impl Env {
    fn let_other_threads_run(&mut self, inst: Inst, order: Order, active: u64) {
        self.behaviour.begin(EventKind::Fence, Some(inst));
        self.behaviour.observe(What::Ordering, order.at_least());
        let writes = !self.start.is_plain;
        self.hand_over(&Callee { inst, writes, result: Promise::default(), stack_arguments: 0..0, active });
    }

    /// An empty `order` is a barrier for the compiler alone. A scalar processor has one `active` lane.
    pub fn fence(&mut self, inst: Inst, order: Order, active: u64) {
        // Passes may or may not skip code that no lane entered.
        if active != 0 {
            self.let_other_threads_run(inst, order, active);
        }
    }

    /// Starts a read-modify-write. Without an `order` from the opcode, its memory operands decide whether it is an event.
    pub fn begin_update(&mut self, inst: Inst, data: &InstData, order: Option<Order>, active: u64) {
        self.resume_update(inst, data, order);
        if active == 0 {
            return;
        }
        // The candidate may be stronger, and must still meet the same world.
        if self.is_leading {
            let synchronizes = self.accesses.order.is_some_and(|order| order.contains(Order::LOAD_STORE));
            self.script_mut().synchronizing.push(synchronizes);
        }
        self.accesses.updates += 1;
        if self.script.synchronizing.get(self.accesses.updates - 1) == Some(&true) {
            self.let_other_threads_run(inst, Order::empty(), active);
        }
    }

    /// Starts the store of a read-modify-write whose load was another instruction.
    pub fn resume_update(&mut self, inst: Inst, data: &InstData, order: Option<Order>) {
        self.begin_access(inst, data);
        order.into_iter().for_each(|order| self.accesses.make_atomic(order));
        self.accesses.order.iter_mut().for_each(|order| *order |= Order::INDIVISIBLE);
    }

    /// Replaces 1 to 8 bytes, and returns what they were.
    pub fn update(&mut self, at: Location, size: u32, op: AtomicOp, operand: Word) -> Result<Word, Stop> {
        self.aim(at, size.into())?;
        let old = self.load(at, size)?;
        self.store(at, size, op.apply(old, operand, 8 * size)).map(|()| old)
    }

    /// Lets the reference mostly find what it expects in 1 to 8 bytes that nothing has written.
    pub fn expect(&mut self, at: Location, size: u32, expected: Word) {
        let dice = self.start.random(mix(at.key(), self.escapes.count()));
        if self.is_reference() && !self.start.is_plain && !dice.is_multiple_of(3) {
            self.memory.choose(at.space, at.key(), size, expected.bits);
        }
    }

    /// Stores `new` if the 1 to 8 bytes equal `expected`, and returns what they were.
    pub fn compare_exchange(&mut self, at: Location, size: u32, expected: Word, new: Word) -> Result<Word, Stop> {
        self.aim(at, size.into())?;
        self.expect(at, size, expected);
        let old = self.load(at, size)?;
        if self.decide(Cond::Eq.test(old, expected, 8 * size), "an atomic comparison is undefined")? != 0 {
            self.store(at, size, new)?;
        }
        Ok(old)
    }
}
