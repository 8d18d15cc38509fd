use std::collections::BTreeSet;

use arbitrary::Unstructured;

use super::catalog::Catalog;
use crate::generate::{Form, Recipe, Shape, bytes, shape_of};
use crate::interp::{self, Equivalence, Settings};
use crate::isa::amdgpu::{Isa, Segment};
use crate::llvm::FileHints;
use crate::mir::{Function, Module};
use crate::target::{DEFAULT_LLVM, Target};
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

const PROCESSORS: [&str; 5] = ["gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100"];

const I1_COPIES: (&str, Form) = ("si-i1-copies", Form::Selected);
const EXEC_MASKING: (&str, Form) = ("si-optimize-exec-masking-pre-ra", Form::Lowered);

/// A pass for each form, and for each set of rules within a form.
const STAGES: [(&str, Form); 4] =
    [("si-fix-sgpr-copies", Form::Selected), I1_COPIES, ("an-unknown-pass", Form::Ssa), EXEC_MASKING];

fn targets() -> impl Iterator<Item = Target> {
    let older = PROCESSORS.iter().filter(|&&cpu| cpu != "gfx950").map(|cpu| testing::amdgpu(cpu, 19));
    PROCESSORS.iter().map(|cpu| testing::amdgpu(cpu, 22)).chain(older)
}

fn recipe(target: Target, (pass, form): (&'static str, Form), shape: Shape) -> Recipe<'static> {
    Recipe { target, pass, form, shape }
}

fn recipes(shape: Shape) -> impl Iterator<Item = Recipe<'static>> {
    targets().flat_map(move |target| STAGES.map(|stage| recipe(target, stage, shape)))
}

/// Each recipe gets functions of its own, so that a test of many recipes sees many functions.
fn functions(recipe: &Recipe, count: usize) -> Vec<Function> {
    let seed = format!("{recipe:?}").bytes().fold(0u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    (0..count as u64).map(|index| recipe.nth(seed, index)).collect()
}

fn assert_valid(function: &Function) {
    let violations: Vec<_> = verify(function, Rules::Strict).iter().map(|found| found.describe(function)).collect();
    assert!(violations.is_empty(), "{:?}: {violations:?}\n{function}", function.target());
}

fn opcodes(function: &Function) -> impl Iterator<Item = &str> {
    function.all_insts().map(|inst| function.opcode_name(inst))
}

/// What llc makes of `functions`. It verifies them as it reads them.
fn run_llc(functions: &[Function], flags: &[&str]) -> Vec<Function> {
    let (target, module) = (functions[0].target(), Module::of(functions.to_vec()));
    let output = testing::llc(target, flags, &module.to_string()).unwrap_or_else(|error| panic!("{target:?}: {error}"));
    Module::parse(&output, target).unwrap().functions
}

#[test]
fn functions_verify_and_have_their_shape() {
    for recipe in recipes(Shape::Pipeline).chain(recipes(Shape::Edge)) {
        for function in functions(&recipe, testing::count(40)) {
            assert_valid(&function);
            assert!(recipe.shape == Shape::Edge || shape_of(&function) == Shape::Pipeline, "{function}");
            assert!(disconnected_registers(&function).is_empty(), "{function}");
        }
    }
}

#[test]
fn short_input_gives_a_short_valid_function() {
    for recipe in recipes(Shape::Edge) {
        assert!(recipe.function(&mut Unstructured::new(&[])).all_insts().count() <= 3);
        for length in (0..200).step_by(13) {
            assert_valid(&recipe.function(&mut Unstructured::new(&bytes(2, length as u64)[..length])));
        }
        assert_valid(&recipe.function(&mut Unstructured::new(&[0xff; 4096])));
    }
}

#[test]
fn functions_have_about_thirty_instructions() {
    let all = functions(&recipe(testing::amdgpu("gfx900", 22), STAGES[2], Shape::Pipeline), 500);
    let mean = all.iter().map(|function| function.all_insts().count()).sum::<usize>() / all.len();
    assert!((24..=36).contains(&mean), "{mean}");
}

#[test]
fn every_family_is_generated() {
    for cpu in ["gfx950", "gfx1100"] {
        let target = testing::amdgpu(cpu, 22);
        let isa = Isa::of(target);
        let arithmetic = Catalog::of(target).families.iter().map(|family| family.plain);
        // Which stack accesses are used depends on the processor, and frame lowering makes the rest.
        let accesses = isa.forms().filter(|form| {
            form.row.access().is_some_and(|access| !matches!(access.segment, Segment::Scratch | Segment::Buffer))
        });
        let mut missing: BTreeSet<_> = arithmetic
            .chain(accesses)
            .chain(Catalog::of(target).stack.concat())
            .map(|form| form.row.name.as_str())
            .collect();
        let passes = ["an-unknown-pass", "si-load-store-opt"];
        for index in 0..40_000 {
            let function = recipe(target, (passes[index % 2], Form::Selected), Shape::Edge).nth(3, index as u64);
            for form in function.all_insts().filter_map(|inst| isa.decode(function[inst].opcode)) {
                assert!(form.is_real, "{cpu} has no {}", form.row.name);
                missing.remove(form.row.name.as_str());
            }
            if missing.is_empty() {
                break;
            }
        }
        assert!(missing.is_empty(), "{cpu}: {missing:?}");
    }
}

#[test]
fn functions_can_be_compared() {
    let (mut all, mut compared) = (0, 0);
    for function in recipes(Shape::Pipeline).flat_map(|recipe| functions(&recipe, testing::count(10))) {
        all += 1;
        match interp::refines(&function, &function, &Settings::default()) {
            Equivalence::Refines => compared += 1,
            Equivalence::Differs(witness) => panic!("{witness:?}\n{function}"),
            Equivalence::Inconclusive(why) => println!("{why}\n{function}"),
        }
    }
    assert!(compared * 100 >= all * 98, "{compared} of {all}");
}

#[test]
fn known_bugs_have_the_shape_that_their_headers_give() {
    for path in testing::mir_files(&testing::repository("corpus/known/amdgpu")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let target = Target::from_spec(&FileHints::of(&text).flags.spec(DEFAULT_LLVM).unwrap()).unwrap();
        let expected = if text.contains("# contract: edge") { Shape::Edge } else { Shape::Pipeline };
        assert_eq!(shape_of(&testing::parse(target, &text)), expected, "{}", path.display());
    }
}

#[test]
fn a_function_that_needs_a_stack_and_names_no_registers_for_it_is_edge() {
    let target = testing::amdgpu("gfx900", 22);
    let registers = "machineFunctionInfo:\n  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n  \
                     frameOffsetReg: '$sgpr33'\n  stackPtrOffsetReg: '$sgpr32'\n";
    for inst in ["$vgpr0 = V_MOV_B32_e32 %stack.0", "$vgpr40 = V_MOV_B32_e32 0"] {
        let shape = |info| {
            let body = format!("body: |\n  bb.0:\n    {inst}, implicit $exec\n    SI_RETURN\n");
            shape_of(&testing::parse(target, &format!("name: f\nstack:\n  - {{ id: 0, size: 4 }}\n{info}{body}")))
        };
        assert_eq!([shape(registers), shape("")], [Shape::Pipeline, Shape::Edge], "{inst}");
    }
}

#[test]
fn a_region_that_is_not_closed_is_edge() {
    let target = testing::amdgpu("gfx900", 22);
    let mut broken = 0;
    for mut function in
        [I1_COPIES, EXEC_MASKING].iter().flat_map(|&s| functions(&recipe(target, s, Shape::Pipeline), 120))
    {
        let is_restore = |&inst: &_| match function.opcode_name(inst) {
            "S_OR_B64" => function[inst].reg(0).unwrap().reg.phys().is_some(),
            name => name == "SI_END_CF",
        };
        let has_result = function[function.all_insts().next_back().unwrap()].operands.len() > 1;
        let Some(restore) = function.all_insts().rfind(is_restore).filter(|_| has_result) else { continue };
        function.remove(restore);
        assert_eq!(shape_of(&function), Shape::Edge, "{function}");
        broken += 1;
    }
    assert!(broken > 20);
}

#[test]
#[ignore = "needs llc-22 and llc-19"]
fn llc_accepts_every_form() {
    for target in targets() {
        let shapes = [Shape::Pipeline, Shape::Edge];
        let recipes = STAGES.iter().flat_map(|&stage| shapes.map(|shape| recipe(target, stage, shape)));
        let mut all: Vec<_> = recipes.flat_map(|recipe| functions(&recipe, testing::count(20))).collect();
        all.iter_mut().enumerate().for_each(|(index, function)| function.name = format!("f{index}"));
        assert_eq!(run_llc(&all, &["-run-pass=none"]).len(), all.len());
    }
}

#[test]
#[ignore = "needs llc-22"]
fn the_lane_mask_passes_change_half_and_nearly_all_are_compared() {
    const BATCH: usize = 2000;
    for stage in [I1_COPIES, EXEC_MASKING] {
        let (mut all, mut changed, mut rewritten, mut compared) = (0, 0, 0, 0);
        for cpu in PROCESSORS {
            let count = testing::count(500).div_ceil(PROCESSORS.len());
            for batch in functions(&recipe(testing::amdgpu(cpu, 22), stage, Shape::Pipeline), count).chunks(BATCH) {
                for (before, after) in batch.iter().zip(run_llc(batch, &[&format!("-run-pass={}", stage.0)])) {
                    let verdict = interp::refines(before, &after, &Settings::default());
                    all += 1;
                    changed += usize::from(!before.same_code(&after));
                    // Computing live intervals already changes kill and dead flags.
                    rewritten += usize::from(!opcodes(before).eq(opcodes(&after)));
                    compared += usize::from(!matches!(verdict, Equivalence::Inconclusive(_)));
                }
                let cleaned = run_llc(batch, &["-run-pass=dead-mi-elimination", "-verify-machineinstrs"]);
                for (before, after) in batch.iter().zip(cleaned) {
                    let verdict = interp::refines(before, &after, &Settings::default());
                    assert!(!matches!(verdict, Equivalence::Differs(_)), "{cpu}: {verdict:?}\n{before}\n{after}");
                }
            }
        }
        println!(
            "{}: {all} functions, none rejected, {changed} changed, {rewritten} in opcodes, {compared} compared",
            stage.0
        );
        assert!(2 * changed.min(rewritten) >= all && 100 * compared >= 95 * all);
    }
}
