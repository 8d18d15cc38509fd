use std::collections::BTreeMap;

use arbitrary::Unstructured;

use super::{Outcome, Session, check};
use crate::generate::bytes;
use crate::generate::remat::{Script, case};
use crate::interp::{self, Equivalence, Settings};
use crate::mir::Function;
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
            failure.invariant.to_owned() + " " + &failure.detail
        )
    })
}

/// With a planted fault, this names the first case that shows it.
#[test]
fn generated_cases_keep_every_invariant() {
    let (count, mut changed, mut compared) = (testing::count(300), 0, 0);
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
    for index in 0..testing::count(300) {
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

#[test]
#[ignore = "needs llc-22"]
fn llc_accepts_the_results_with_live_intervals() {
    const BATCH: usize = 1000;
    let per_target = testing::count(400).div_ceil(targets().len());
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
