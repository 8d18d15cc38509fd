//! Our verdicts against llc's, on damaged functions.

use std::collections::BTreeMap;

use arbitrary::Unstructured;

use super::damage::damaged;
use super::{generated, through_llc};
use crate::generate::{Form, bytes};
use crate::mir::{Function, Module};
use crate::target::Target;
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

/// Few enough that a batch with a refusal in it is rare.
const BATCH: usize = 32;

fn sources() -> [(Target, Form); 12] {
    let branching = |llvm| Target::new("riscv64", "", "+m,+d,+short-forward-branch-ialu", llvm).unwrap();
    [
        (testing::riscv(22), Form::Ssa),
        (testing::amdgpu("gfx900", 22), Form::Selected),
        (testing::amdgpu("gfx1030", 22), Form::Ssa),
        (testing::amdgpu("gfx90a", 22), Form::Lowered),
        (testing::riscv(19), Form::Ssa),
        (testing::riscv(20), Form::Ssa),
        (testing::amdgpu("gfx1030", 20), Form::Ssa),
        (testing::riscv(21), Form::Ssa),
        (testing::amdgpu("gfx90a", 21), Form::Ssa),
        (testing::riscv(23), Form::Ssa),
        (branching(23), Form::Ssa),
        (testing::amdgpu("gfx950", 23), Form::Ssa),
    ]
}

/// Damaged function `index`, as the reader returns it from its text.
fn nth_damaged(target: Target, form: Form, index: usize) -> Option<(&'static str, Function)> {
    let (name, function) = damaged(&generated(target, form, index), &mut Unstructured::new(&bytes(2, index as u64)))?;
    Some((name, Module::parse(&function.to_string(), target).ok()?.functions.pop()?))
}

#[test]
fn generated_functions_pass_the_strict_rules_and_much_damaged_ones_cause_no_panic() {
    for (index, (target, form)) in sources().into_iter().cycle().take(testing::count(300)).enumerate() {
        let mut function = generated(target, form, index);
        assert_eq!(verify(&function, Rules::Strict), [], "{function}");
        let bytes = bytes(3, index as u64);
        let u = &mut Unstructured::new(&bytes);
        for _ in 0..8 {
            function = damaged(&function, u).map_or(function, |damaged| damaged.1);
            let is_accepted = verify(&function, Rules::Llvm).is_empty();
            assert!(is_accepted || !verify(&function, Rules::Strict).is_empty(), "{function}");
            assert!(disconnected_registers(&function).is_sorted());
        }
    }
}

#[test]
#[ignore = "needs llc-19 to llc-23"]
fn agrees_with_llc_on_damaged_functions() {
    let (mut total, mut rejected) = (0, 0);
    // For each kind, how often it occurred and the first function that showed it.
    let mut disagreements = BTreeMap::<String, (usize, Function)>::new();
    let mut note = |kind, function: &Function| disagreements.entry(kind).or_insert((0, function.clone())).0 += 1;
    for (offset, (target, form)) in sources().into_iter().enumerate() {
        let cases = (offset..).step_by(sources().len()).filter_map(|index| nth_damaged(target, form, index));
        let mut accepted = Vec::new();
        for (damage, function) in cases.take(testing::count(120).div_ceil(sources().len())) {
            total += 1;
            let Some(violation) = verify(&function, Rules::Llvm).into_iter().next() else {
                accepted.push((damage, function));
                continue;
            };
            rejected += 1;
            if through_llc(std::slice::from_ref(&function), &["-run-pass=none"]).1.is_empty() {
                note(format!("only we reject, {target:?}, {damage}: {}", violation.broken), &function);
            }
        }
        for batch in accepted.chunks(BATCH) {
            let functions: Vec<_> = batch.iter().map(|case| case.1.clone()).collect();
            for (index, reason) in through_llc(&functions, &["-run-pass=none"]).1 {
                note(format!("only llc rejects, {target:?}, {}: {reason}", batch[index].0), &functions[index]);
            }
        }
    }
    let wrong: usize = disagreements.values().map(|kind| kind.0).sum();
    disagreements.iter().for_each(|(kind, (count, _))| println!("{count:5} {kind}"));
    let percent = 100.0 * (total - wrong) as f64 / total as f64;
    println!("{total} damaged functions, {rejected} rejected by us, {percent:.2}% agreement with llc");
    if let Some((kind, (_, function))) = disagreements.iter().find(|kind| kind.0.starts_with("only we")) {
        let violations = verify(function, Rules::Llvm);
        panic!("{kind}\n{}\n{function}", violations[0].describe(function));
    }
    assert!(percent >= 98.0);
}
