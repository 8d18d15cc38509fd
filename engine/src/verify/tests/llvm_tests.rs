//! LLVM's own tests.

use crate::mir::Module;
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn accepts_every_llvm_test_that_llc_accepts() {
    let (mut accepted, mut rejected, mut wrongly_rejected) = (0, 0, Vec::new());
    for test in testing::llvm_tests("") {
        let Ok(module) = Module::parse(&test.text, test.target) else { continue };
        let mut first = None;
        for function in module.functions() {
            let violations = verify(function, Rules::Llvm);
            assert!(violations.is_empty() || !verify(function, Rules::Strict).is_empty(), "{}", test.path.display());
            assert!(disconnected_registers(function).is_empty() || !function.is_ssa() || !violations.is_empty());
            first =
                first.or(violations.first().map(|found| format!("{}: {}", function.name, found.describe(function))));
        }
        match first {
            None => accepted += 1,
            Some(_) if testing::llc(test.target, &["-run-pass=none"], &test.text).is_err() => rejected += 1,
            Some(message) => wrongly_rejected.push(format!("{}: {message}", test.path.display())),
        }
    }
    println!("{accepted} files accepted, {rejected} rejected as by llc, {} wrongly rejected", wrongly_rejected.len());
    assert!(accepted > 0 && wrongly_rejected.is_empty(), "{}", wrongly_rejected.join("\n"));
}
