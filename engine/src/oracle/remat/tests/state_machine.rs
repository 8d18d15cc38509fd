//! The rematerializer as a state machine. `PROPTEST_CASES` scales the run, at 50 operations a case.
//!
//! [`Session`] checks the invariants after each operation. The reference here decides which
//! operations make sense next, and what their outcome may be.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arbitrary::Unstructured;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};

use crate::generate::remat::{Menu, Operation, case};
use crate::interp::Settings;
use crate::oracle::remat::{Failure, Outcome, Session};
use crate::{Function, Target};

const OPERATIONS_PER_CASE: std::ops::RangeInclusive<usize> = 1..=99;
const DEFAULT_CASES: u32 = 24;
const TARGETS: [(&str, &str, &str); 4] =
    [("riscv64", "", "+v"), ("amdgcn", "gfx900", ""), ("amdgcn", "gfx950", ""), ("amdgcn", "gfx1100", "")];

static DONE: AtomicUsize = AtomicUsize::new(0);
static REFUSED: AtomicUsize = AtomicUsize::new(0);
static SKIPPED: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone)]
struct Reference {
    function: Arc<Function>,
    menu: Arc<Menu>,
    previous: Option<Operation>,
    rollbackers: usize,
}

impl std::fmt::Debug for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}\n{}", self.function.target(), self.function)
    }
}

impl Reference {
    fn allows(&self, operation: &Operation) -> bool {
        self.rollbackers > 0 || !matches!(operation, Operation::Rollback(_) | Operation::Detach(_))
    }
}

impl ReferenceStateMachine for Reference {
    type State = Reference;
    type Transition = Operation;

    fn init_state() -> BoxedStrategy<Reference> {
        let start = |((triple, cpu, attrs), bytes): (_, Vec<u8>)| {
            let (function, _) = case(Target::new(triple, cpu, attrs, 22).unwrap(), &mut Unstructured::new(&bytes));
            Reference {
                menu: Arc::new(Menu::new(&function)),
                function: Arc::new(function),
                previous: None,
                rollbackers: 0,
            }
        };
        (select(&TARGETS), vec(any::<u8>(), 0..600)).prop_map(start).boxed()
    }

    fn transitions(state: &Reference) -> BoxedStrategy<Operation> {
        let state = state.clone();
        let next = move |bytes: [u8; 32]| {
            let operation = state.menu.operation(state.previous.as_ref(), &mut Unstructured::new(&bytes));
            if state.allows(&operation) { operation } else { Operation::Attach }
        };
        any::<[u8; 32]>().prop_map(next).boxed()
    }

    fn preconditions(state: &Reference, operation: &Operation) -> bool {
        state.allows(operation)
    }

    fn apply(state: Reference, operation: &Operation) -> Reference {
        let rollbackers = match operation {
            Operation::Attach => state.rollbackers + 1,
            Operation::Detach(_) => state.rollbackers - 1,
            _ => state.rollbackers,
        };
        Reference { previous: Some(operation.clone()), rollbackers, ..state }
    }
}

fn holds<T>(result: Result<T, Failure>) -> T {
    result.unwrap_or_else(|failure| panic!("{}: {}\n{}", failure.invariant, failure.detail, failure.function))
}

struct Machine;

impl StateMachineTest for Machine {
    type SystemUnderTest = Session;
    type Reference = Reference;

    fn init_test(start: &Reference) -> Session {
        holds(Session::new(&start.function, &Settings::default()))
    }

    fn apply(mut session: Session, _: &Reference, operation: Operation) -> Session {
        let outcome = holds(session.apply(&operation));
        if matches!(operation, Operation::Update | Operation::Attach | Operation::Rollback(_) | Operation::Detach(_)) {
            assert_eq!(outcome, Outcome::Done);
        }
        match outcome {
            Outcome::Done => DONE.fetch_add(1, Relaxed),
            Outcome::Refused(_) => REFUSED.fetch_add(1, Relaxed),
            Outcome::Skipped => SKIPPED.fetch_add(1, Relaxed),
        };
        session
    }

    fn teardown(session: Session, _: Reference) {
        holds(session.finish());
    }
}

#[test]
fn invariants_hold_after_every_operation() {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { DEFAULT_CASES };
    let rng_seed =
        if std::env::var_os("PROPTEST_RNG_SEED").is_some() { Config::default().rng_seed } else { RngSeed::Fixed(0) };
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let runs = Reference::sequential_strategy(OPERATIONS_PER_CASE);
    let result = TestRunner::new(config.clone()).run(&runs, |(start, operations, seen)| {
        Machine::test_sequential(config.clone(), start, operations, seen);
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
    let [done, refused, skipped] = [&DONE, &REFUSED, &SKIPPED].map(|count| count.load(Relaxed));
    println!("{} operations checked: {done} done, {refused} refused; {skipped} more named nothing", done + refused);
    assert!(done > refused + skipped);
}
