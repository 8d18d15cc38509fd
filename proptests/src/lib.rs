//! One property suite for each invariant, over the same checks as the fuzz targets.
//!
//! A run is seeded and quick. `PROPTEST_CASES` scales it, and `PROPTEST_RNG_SEED` chooses other cases.

#![cfg(test)]

mod analyses;
mod behaviour;
mod masks;
mod reducer;
mod remat_order;
mod rollback;
mod round_trip;
mod verifier;

use mirsmith::fuzzing::{FuzzTarget, Invariant, check};
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

/// The reducer takes over from proptest, which only shrinks bytes.
const SHRINK_STEPS: u32 = 200;

/// Fails with a reduced function if a case of `target` breaks `invariant`.
fn holds(invariant: Invariant, target: FuzzTarget, default_cases: u32) {
    let from_environment = Config::default();
    let is_set = |name| std::env::var_os(name).is_some();
    let config = Config {
        cases: if is_set("PROPTEST_CASES") { from_environment.cases } else { default_cases },
        rng_seed: if is_set("PROPTEST_RNG_SEED") { from_environment.rng_seed } else { RngSeed::Fixed(1) },
        max_shrink_iters: SHRINK_STEPS,
        failure_persistence: None,
        ..from_environment
    };
    let broken = |bytes: &[u8]| check(target, bytes).filter(|failure| failure.invariant() == invariant);
    let result = TestRunner::new(config)
        .run(&vec(any::<u8>(), 0..1024), |bytes| broken(&bytes).map_or(Ok(()), |_| Err(TestCaseError::fail("broken"))));
    match result {
        Ok(()) => {}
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
