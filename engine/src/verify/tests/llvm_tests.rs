//! LLVM's own tests, and what their passes make of them.

use crate::llvm::FileHints;
use crate::mir::{Function, Module};
use crate::target::{Target, TargetSpec};
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

fn first_violation(function: &Function, rules: Rules) -> Option<String> {
    verify(function, rules).first().map(|found| format!("{}: {}", function.name, found.describe(function)))
}

fn accepts_what_llc_accepts(llvm: u32) {
    let (mut accepted, mut rejected, mut wrongly_rejected) = (0, 0, Vec::new());
    for test in testing::llvm_tests("") {
        let Ok(target) = Target::from_spec(&TargetSpec { llvm, ..test.target.spec().clone() }) else { continue };
        let Ok(module) = Module::parse(&test.text, target) else { continue };
        for function in module.functions() {
            assert!(verify(function, Rules::Strict).is_empty() <= verify(function, Rules::Llvm).is_empty());
            assert!(disconnected_registers(function).is_sorted());
        }
        match module.functions().iter().find_map(|function| first_violation(function, Rules::Llvm)) {
            None => accepted += 1,
            Some(_) if testing::llc(target, &["-run-pass=none"], &test.text).is_err() => rejected += 1,
            Some(message) => wrongly_rejected.push(format!("{}: {message}", test.path.display())),
        }
    }
    let wrong = wrongly_rejected.len();
    println!("LLVM {llvm}: {accepted} files accepted, {rejected} rejected as by llc, {wrong} wrongly rejected");
    assert!(accepted > 0 && wrong == 0, "{}", wrongly_rejected.join("\n"));
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn accepts_every_llvm_test_that_llc_22_accepts() {
    accepts_what_llc_accepts(22);
}

#[test]
#[ignore = "needs llc-19 and MIRSMITH_LLVM_TESTS"]
fn accepts_every_llvm_test_that_llc_19_accepts() {
    accepts_what_llc_accepts(19);
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn the_passes_of_llvm_tests_keep_the_rules_that_their_inputs_meet() {
    let tests: Vec<_> = testing::llvm_tests("CodeGen").collect();
    let (mut checked, mut failures) = (0, Vec::new());
    for test in tests.iter().step_by(tests.len().div_ceil(testing::count(60))) {
        let Some(passes) = FileHints::of(&test.text).flags.run_pass else { continue };
        let Ok(before) = Module::parse(&test.text, test.target) else { continue };
        let flags = [&format!("-run-pass={passes}"), "-verify-machineinstrs"];
        let Ok(output) = testing::llc(test.target, &flags, &test.text) else { continue };
        let after = Module::parse(&output, test.target).unwrap();
        let broken = |input: &Function| {
            let output = after.functions().iter().find(|output| output.name == input.name)?;
            first_violation(output, if verify(input, Rules::Strict).is_empty() { Rules::Strict } else { Rules::Llvm })
        };
        checked += before.functions().len();
        let first = before.functions().iter().find_map(broken);
        failures.extend(first.map(|message| format!("{} ({passes}): {message}", test.path.display())));
    }
    println!("{checked} functions checked, {} files with a violation", failures.len());
    assert!(checked > 0 && failures.is_empty(), "{}", failures.join("\n"));
}
