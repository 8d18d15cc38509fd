//! One property suite for each invariant, over the same checks as the fuzz targets.
//!
//! A run is seeded and quick. `PROPTEST_CASES` scales it, and `PROPTEST_RNG_SEED` chooses other cases.

#![cfg(test)]

mod analyses;
mod behaviour;
mod masks;
mod programs;
mod reducer;
mod remat_order;
mod rollback;
mod round_trip;
mod verifier;

use std::cell::Cell;

use mirsmith::fuzzing::{FuzzTarget, Invariant, compared};
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

/// The reducer takes over from proptest, which only shrinks bytes.
const SHRINK_STEPS: u32 = 200;

/// The share of cases that must be compared. For a pass, only a function that it changed counts.
fn least_percent(target: FuzzTarget) -> u64 {
    match target {
        FuzzTarget::Roundtrip | FuzzTarget::Reduce => 100,
        _ => 30,
    }
}

fn config(default_cases: u32) -> Config {
    let from_environment = Config::default();
    let is_set = |name| std::env::var_os(name).is_some();
    Config {
        cases: if is_set("PROPTEST_CASES") { from_environment.cases } else { default_cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") { from_environment.rng_seed } else { RngSeed::Fixed(1) },
        max_shrink_iters: SHRINK_STEPS,
        failure_persistence: None,
        ..from_environment
    }
}

/// Fails with a reduced function if a case of `target` breaks `invariant`.
///
/// It also fails if too few cases were compared, since a pass that changes nothing breaks nothing.
fn holds(invariant: Invariant, target: FuzzTarget, default_cases: u32) {
    let config = config(default_cases);
    let (cases, count) = (config.cases, Cell::new(0));
    let broken = |bytes: &[u8]| {
        let result = compared(target, bytes).map(|was_compared| count.set(count.get() + u32::from(was_compared)));
        result.err().filter(|failure| failure.invariant() == invariant)
    };
    let result = TestRunner::new(config)
        .run(&vec(any::<u8>(), 0..1024), |bytes| broken(&bytes).map_or(Ok(()), |_| Err(TestCaseError::fail("broken"))));
    match result {
        Ok(()) => {
            let least = (u64::from(cases) * least_percent(target) / 100) as u32;
            println!("{invariant:?}, {target:?}: {} of {cases} cases compared", count.get());
            assert!(count.get() >= least, "fewer than {least} cases were compared");
        }
        Err(TestError::Fail(reason, bytes)) => match broken(&bytes) {
            Some(failure) => panic!("\n{}", failure.reduced()),
            None => panic!("{reason} on {bytes:?}"),
        },
        Err(error) => panic!("{error}"),
    }
}

/// A test for each `name: target, cases`.
macro_rules! suite {
    ($invariant:ident; $($name:ident: $target:ident, $cases:literal;)*) => {$(
        #[test]
        fn $name() {
            crate::holds(crate::Invariant::$invariant, crate::FuzzTarget::$target, $cases);
        }
    )*};
}
use suite;
