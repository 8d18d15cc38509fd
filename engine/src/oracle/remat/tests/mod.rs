mod state_machine;

use std::collections::BTreeMap;

use arbitrary::Unstructured;

use super::{Outcome, Session, check};
use crate::generate::remat::{Script, case, script};
use crate::generate::{Form, Recipe, Shape, bytes};
use crate::interp::{self, Equivalence, Settings};
use crate::mir::{Function, Module};
use crate::target::Target;
use crate::testing;

fn targets() -> [Target; 4] {
    [testing::riscv(22), testing::amdgpu("gfx900", 22), testing::amdgpu("gfx950", 22), testing::amdgpu("gfx1100", 22)]
}

fn nth(target: Target, index: usize) -> (Function, Script) {
    let (mut function, script) = case(target, &mut Unstructured::new(&bytes(4, index as u64)));
    function.name = format!("f{index}");
    (function, script)
}

fn checked(function: &Function, script: &Script) -> Function {
    check(function, script, &Settings::default()).unwrap_or_else(|failure| {
        let (target, after) = (function.target(), &failure.function);
        panic!(
            "{target:?}\n{script}{function}{after}{:?}\n{}: {}",
            failure.witness,
            function.name,
            failure.invariant.to_string() + " " + &failure.detail
        )
    })
}

/// With a planted fault, this names the first case that shows it.
#[test]
fn generated_cases_keep_every_invariant() {
    let (count, mut changed, mut compared) = (testing::count(120), 0, 0);
    for index in 0..count {
        let (function, script) = nth(targets()[index % 4], index / 4);
        let after = checked(&function, &script);
        changed += usize::from(!after.same_code(&function));
        compared +=
            usize::from(matches!(interp::refines(&function, &after, &Settings::default()), Equivalence::Refines));
    }
    println!("{count} cases: {changed} changed, {compared} compared");
    assert!(changed * 10 >= count * 7 && compared * 100 >= count * 95);
}

#[test]
fn generated_scripts_reach_every_operation_and_refusal() {
    let mut outcomes = BTreeMap::<String, usize>::new();
    for index in 0..testing::count(120) {
        let (function, script) = nth(testing::amdgpu("gfx900", 22), index);
        let mut session = Session::new(&function, &Settings { states: 1, ..Settings::default() }).unwrap();
        for operation in &script.operations {
            let name = match session.apply(operation).unwrap() {
                Outcome::Done => format!("{operation:?}"),
                Outcome::Refused(refusal) => format!("{refusal:?}"),
                Outcome::Skipped => "Skipped".into(),
            };
            *outcomes.entry(name.chars().take_while(char::is_ascii_alphabetic).collect()).or_default() += 1;
        }
    }
    println!("{outcomes:?}");
    let done = "CopyInto CopyAt TransferUser TransferRegion Move Update Attach Rollback Detach";
    let refused = "BadPosition NoSuchUser Unavailable LeavesDivergentLoop OtherLanes Dependence";
    for name in done.split(' ').chain(refused.split(' ')) {
        assert!(outcomes.contains_key(name), "no {name}");
    }
}

/// Applies a generated script to a function from elsewhere. Returns whether that changed it.
fn check_foreign(function: &Function, index: usize) -> bool {
    !checked(function, &script(function, &mut Unstructured::new(&bytes(5, index as u64)))).same_code(function)
}

#[test]
fn functions_made_for_other_passes_keep_every_invariant() {
    let (count, mut changed) = (testing::count(120), 0);
    for index in 0..count {
        let form = [Form::Selected, Form::Ssa, Form::Lowered][index % 3];
        let shape = if index % 5 == 0 { Shape::Edge } else { Shape::Pipeline };
        let function = Recipe { target: targets()[index % 4], pass: "remat", form, shape }.nth(6, index as u64);
        changed += usize::from(check_foreign(&function, index));
    }
    println!("{count} functions: {changed} changed");
    assert!(changed * 2 >= count);
}

#[test]
#[ignore = "needs LLVM's tests"]
fn llvms_own_functions_keep_every_invariant() {
    const MAX_INSTRUCTIONS: usize = 60;
    let (mut count, mut changed) = (0, 0);
    for test in testing::llvm_tests("CodeGen") {
        let Ok(module) = Module::parse(&test.text, test.target) else { continue };
        let is_small = |function: &&Function| function.inst_capacity() <= MAX_INSTRUCTIONS;
        for function in module.functions().iter().filter(is_small).take(testing::count(1)) {
            changed += usize::from(check_foreign(function, count));
            count += 1;
        }
    }
    println!("{count} functions: {changed} changed");
    assert!(changed > 0);
}

#[test]
#[ignore = "needs llc-22"]
fn llc_accepts_the_results_with_live_intervals() {
    const BATCH: usize = 1000;
    let per_target = testing::count(200).div_ceil(targets().len());
    for target in targets() {
        for start in (0..per_target).step_by(BATCH) {
            let results = (start..per_target.min(start + BATCH)).map(|index| nth(target, index));
            let text: String = results.map(|(function, script)| checked(&function, &script).to_string()).collect();
            let output = testing::llc(target, &["-run-pass=liveintervals", "-verify-machineinstrs"], &text);
            let output = output.unwrap_or_else(|error| panic!("{target:?}\n{error}"));
            assert_eq!(output.matches("\nbody:").count(), BATCH.min(per_target - start));
        }
    }
    println!("llc accepts {} results", per_target * targets().len());
}
