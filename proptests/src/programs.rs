//! Generated IR, and what it is shrunk to, defines all that it uses.

use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::TestRunner;

#[test]
fn generated() {
    let result = TestRunner::new(crate::config(100)).run(&vec(any::<u8>(), 0..512), |bytes| {
        mirsmith::fuzzing::check_program(&bytes);
        Ok(())
    });
    assert_eq!(result, Ok(()));
}
