use std::collections::BTreeSet;

use arbitrary::Unstructured;

use super::shape_of;
use crate::generate::{Form, Recipe, Shape};
use crate::interp::Settings;
use crate::isa::riscv::{Isa, Offer, ScalarMeaning, VectorFamily};
use crate::llvm::{Cancel, Llc, LlcLimits, LlcPasses};
use crate::mir::{Function, Module};
use crate::oracle::{Case, Pass, Verdict};
use crate::target::{InstFlags, Target};
use crate::testing;
use crate::verify::{Rules, verify};

const RELEASES: [u32; 3] = [18, 19, 22];

fn recipe(target: Target, pass: &str) -> Recipe<'_> {
    Recipe { target, pass, form: Form::Ssa, shape: Shape::Pipeline }
}

fn sample(recipe: Recipe, count: usize) -> Vec<Function> {
    (0..count as u64).map(|index| recipe.nth(1, index)).collect()
}

fn text(functions: &[Function]) -> String {
    functions.iter().map(Function::to_string).collect()
}

fn with_attrs(attrs: &str, llvm: u32) -> Target {
    Target::new("riscv64", "", attrs, llvm).unwrap()
}

#[test]
fn short_input_gives_a_tiny_function() {
    let recipe = recipe(testing::riscv(22), "any-pass");
    for length in 0..16 {
        let function = recipe.function(&mut Unstructured::new(&crate::generate::bytes(1, 0)[..length]));
        assert!(function.all_insts().count() <= 6, "{function}");
    }
}

#[test]
fn any_bytes_give_a_function_of_bounded_size() {
    for byte in 0..=u8::MAX {
        let recipe = Recipe { shape: Shape::Edge, ..recipe(testing::riscv(22), "") };
        let function = recipe.function(&mut Unstructured::new(&[byte; 1 << 14]));
        assert!(function.all_insts().count() < 1000, "{function}");
    }
}

#[test]
fn functions_have_about_thirty_instructions() {
    let functions = sample(recipe(testing::riscv(22), ""), 1000);
    let mean = functions.iter().map(|function| function.all_insts().count()).sum::<usize>() / functions.len();
    assert!((25..=35).contains(&mean), "{mean}");
}

#[test]
fn every_function_keeps_the_strict_rules() {
    for (llvm, shape) in RELEASES.into_iter().flat_map(|llvm| [(llvm, Shape::Pipeline), (llvm, Shape::Edge)]) {
        for function in sample(Recipe { shape, ..recipe(testing::riscv(llvm), "") }, testing::count(500)) {
            let violations = verify(&function, Rules::Strict);
            assert!(violations.is_empty(), "{}\n{function}", violations[0].describe(&function));
        }
    }
}

#[test]
fn only_the_edge_shape_gives_edge_functions() {
    for target in RELEASES.map(testing::riscv) {
        let edges = |shape| {
            let functions = sample(Recipe { shape, ..recipe(target, "") }, 300);
            functions.iter().filter(|function| shape_of(function) == Shape::Edge).count()
        };
        assert_eq!(edges(Shape::Pipeline), 0);
        assert!(edges(Shape::Edge) > 60);
    }
}

#[test]
fn every_modelled_family_is_generated() {
    let target = with_attrs("+v,+m,+d,+zba,+zbb,+zbkb,+zbs,+zicond,+zfh,+zvfh,+zvbb,+short-forward-branch-ialu", 22);
    let isa = Isa::of(target);
    let is_drawn = |meaning| {
        matches!(meaning, ScalarMeaning::Compute { .. } | ScalarMeaning::Load { .. } | ScalarMeaning::Store { .. })
    };
    let scalars = isa.scalars().filter(|inst| is_drawn(inst.meaning)).map(|inst| target.opcode_name(inst.opcode));
    let offered = VectorFamily::all().iter().filter(|family| family.offer != Offer::Never);
    let mut missing: BTreeSet<&str> = offered.map(|family| &*family.name).chain(scalars).collect();
    for function in (0..50_000).map(|index| recipe(target, "").nth(1, index)) {
        for inst in function.all_insts() {
            missing
                .remove(isa.vector(function[inst].opcode).map_or(function.opcode_name(inst), |row| &row.family.name));
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("never generated: {missing:?}");
}

#[test]
fn a_target_gets_only_what_its_features_allow() {
    let target = with_attrs("", 22);
    let isa = Isa::of(target);
    for function in sample(recipe(target, "riscv-vector-peephole"), 300) {
        for inst in function.all_insts().filter(|&inst| function.generic(inst).is_none()) {
            assert!(isa.scalars().any(|row| row.opcode == function[inst].opcode), "{function}");
            assert!(!function.desc(inst).is(InstFlags::CUSTOM_INSERTER), "{function}");
        }
    }
}

#[test]
#[ignore = "needs llc-18, llc-19 and llc-22"]
fn llc_verifies_every_function() {
    let count = testing::count(600);
    for llvm in RELEASES {
        for (attrs, shape, count) in [
            ("+v,+m,+d,+zba,+zbb", Shape::Pipeline, count),
            ("+v,+m,+d,+zba,+zbb", Shape::Edge, count / 4),
            ("+zve32x,+zbkb,+zbs,+zicond", Shape::Pipeline, count / 4),
        ] {
            let target = with_attrs(attrs, llvm);
            let functions = sample(Recipe { shape, ..recipe(target, "") }, count);
            for batch in functions.chunks(2000) {
                let verdict = testing::llc(target, &["-run-pass=none", "-verify-machineinstrs"], &text(batch));
                verdict.unwrap_or_else(|error| panic!("{target:?}: {error}"));
            }
            println!("{target:?}, {shape:?}: rejected 0 of {count}");
        }
    }
}

/// Percentages of the functions aimed at a pass.
#[derive(Debug)]
struct Rates {
    changed: f64,
    compared: f64,
    failed: f64,
}

fn rates(pass: &str, llvm: u32) -> Rates {
    let llc = Llc::open(format!("llc-{llvm}").as_ref(), LlcLimits::default(), &Cancel::default()).unwrap();
    let subject = crate::subjects::InLlc::new(&llc.into(), LlcPasses::RunPass(pass.into()).into());
    let functions = sample(recipe(testing::riscv(llvm), pass), testing::count(400));
    let cases: Vec<_> = functions.into_iter().map(|function| Case::new(function, Settings::default())).collect();
    let verdicts: Vec<_> = cases.chunks(1000).flat_map(|batch| subject.check(batch).unwrap()).collect();
    let percent =
        |test: fn(&&Verdict) -> bool| 100.0 * verdicts.iter().filter(test).count() as f64 / cases.len() as f64;
    let rates = Rates {
        changed: percent(|verdict| verdict.rewritten.is_some()),
        compared: percent(|verdict| verdict.is_compared()),
        failed: percent(|verdict| verdict.failure().is_some()),
    };
    println!("llc-{llvm} {pass}, {} functions: {rates:.1?}", cases.len());
    rates
}

#[test]
#[ignore = "needs llc-18 and llc-22"]
fn the_vector_peepholes_change_half_of_their_functions() {
    for (pass, llvm) in [("riscv-vector-peephole", 22), ("riscv-fold-masks", 18)] {
        let rates = rates(pass, llvm);
        assert!(rates.changed >= 50.0 && rates.compared >= 95.0);
        assert!(rates.failed <= 5.0, "one frequent bug would hide the others");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn dead_code_elimination_gives_no_finding() {
    let rates = rates("dead-mi-elimination", 22);
    assert!(rates.changed >= 20.0 && rates.compared >= 95.0);
    assert_eq!(rates.failed, 0.0);
}

#[test]
#[ignore = "needs llc-22"]
fn what_llc_makes_of_a_function_has_the_pipeline_shape() {
    let target = testing::riscv(22);
    let input = text(&sample(recipe(target, ""), testing::count(200)));
    for stage in ["machine-cse", "phi-node-elimination", "register-coalescer"] {
        let output = testing::llc(target, &["-start-after=finalize-isel", &format!("-stop-before={stage}")], &input);
        for function in Module::parse(&output.unwrap(), target).unwrap().functions() {
            assert_eq!(shape_of(function), Shape::Pipeline, "before {stage}:\n{function}");
        }
    }
}

#[test]
#[ignore = "needs llc-18, llc-19 and llc-22"]
fn functions_compile_to_object_code() {
    for target in RELEASES.map(testing::riscv) {
        let functions = sample(recipe(target, ""), testing::count(200));
        let fails = |level, batch: &[Function]| {
            testing::llc(target, &["-start-after=finalize-isel", level, "-filetype=obj"], &text(batch)).is_err()
        };
        assert!(!fails("-O0", &functions), "{target:?}");
        // The optimising passes have crashes of their own.
        let suspects = functions.chunks(25).filter(|batch| fails("-O2", batch));
        let failures = suspects.flat_map(|batch| batch.chunks(1)).filter(|one| fails("-O2", one)).count();
        println!("{target:?}: -O2 fails on {failures} of {}", functions.len());
        assert!(failures * 100 <= functions.len());
    }
}
