//! The oracles that every test of a pass applies, and the cases that they share.

mod against_llc;
mod generated;
mod known;
mod manager;

use std::path::Path;

use arbitrary::Unstructured;

use super::manager::Trust;
use super::{Context, Guards, Pipeline};
use crate::generate::mutate::mutate;
use crate::generate::{self, Form, Recipe, Shape};
use crate::interp::{self, Equivalence, Settings};
use crate::isa::amdgpu::Isa;
use crate::llvm::FileHints;
use crate::mir::text::diff_lines;
use crate::mir::{Function, Module, Property, VReg};
use crate::target::{DEFAULT_LLVM, Target};
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

const FOLD_MASKS: &str = "riscv-fold-masks";
const I1_COPIES: &str = "si-i1-copies";
const EXEC_MASKING: &str = "si-optimize-exec-masking-pre-ra";

const PROCESSORS: [&str; 5] = ["gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100"];

/// What a built-in pass made of a function.
struct Run {
    output: Function,
    changed: bool,
    guards: Guards,
}

fn run(pass: &str, input: &Function) -> Run {
    let (mut output, mut context) = (input.clone(), Context::default());
    let result = Pipeline::parse(pass).unwrap().run_in(&mut output, &mut context, Trust::Checked);
    let changed = result.unwrap_or_else(|error| panic!("{error}\n{input}"));
    Run { output, changed, guards: context.guards }
}

/// What is wrong with `output` as a result of `pass`; else whether it could be run against `input`.
fn judge(pass: &str, input: &Function, output: &Function) -> Result<bool, String> {
    let rules = [Rules::Strict, Rules::Llvm].into_iter().find(|&rules| verify(input, rules).is_empty());
    if let Some(violation) = rules.and_then(|rules| verify(output, rules).into_iter().next()) {
        return Err(violation.describe(output));
    }
    if pass == EXEC_MASKING
        && let Some(&reg) = disconnected_registers(output).first()
    {
        return Err(format!("{} is not connected", output.reg_text(reg)));
    }
    let is_boolean = |reg: VReg| output[reg].class() == Some(Isa::of(output.target()).masks.vreg_1);
    if pass == I1_COPIES && !input.header.is(Property::Selected) && output.vregs().any(is_boolean) {
        return Err("a vreg_1 remains".into());
    }
    match interp::refines(input, output, &Settings::default()) {
        Equivalence::Refines => Ok(true),
        Equivalence::Inconclusive(_) => Ok(false),
        Equivalence::Differs(witness) => Err(format!("{:?}: {:?}", witness.symptom, witness.differences.first())),
    }
}

/// Runs `pass` and insists that the result is right. Also says whether it could be run.
fn run_and_judge(pass: &str, input: &Function) -> (Run, bool) {
    let run = run(pass, input);
    let compared = judge(pass, input, &run.output)
        .unwrap_or_else(|fault| panic!("{pass} on {:?}: {fault}\n{input}\n{}", input.target(), run.output));
    (run, compared)
}

/// The instructions that differ, each with its neighbours.
fn diff(before: &Function, after: &Function) -> String {
    let texts = [before, after].map(Function::to_string);
    let [old, new] = texts.each_ref().map(|text| {
        let body = text.lines().skip_while(|line| !line.starts_with("body:")).skip(1).map(str::trim);
        let is_code = |line: &&str| !line.is_empty() && *line != "..." && !line.starts_with("successors:");
        body.filter(is_code).collect::<Vec<_>>()
    });
    let operations = similar::group_diff_ops(diff_lines(&old, &new), 1).concat();
    let changes = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
    changes.map(|line| format!("  {} {}\n", line.tag(), line.value())).collect()
}

/// Both shapes for each of `targets`.
fn recipes(pass: &'static str, targets: impl IntoIterator<Item = Target>) -> Vec<Recipe<'static>> {
    let form = if pass == EXEC_MASKING { Form::Lowered } else { Form::Selected };
    let shapes = |target| [Shape::Pipeline, Shape::Edge].map(|shape| Recipe { target, pass, form, shape });
    targets.into_iter().flat_map(shapes).collect()
}

fn amdgpu_recipes(pass: &'static str) -> Vec<Recipe<'static>> {
    recipes(pass, PROCESSORS.map(|cpu| testing::amdgpu(cpu, DEFAULT_LLVM)))
}

/// `count` functions in all, in batches of one recipe. That they verify is for the generators' tests to show.
fn batches(recipes: Vec<Recipe<'static>>, count: usize) -> impl Iterator<Item = Vec<Function>> {
    const BATCH: u64 = 500;
    let each = count.div_ceil(recipes.len()) as u64;
    recipes.into_iter().zip(1..).flat_map(move |(recipe, seed)| {
        let batch = move |first| {
            let functions = (first..each.min(first + BATCH)).map(|index| recipe.nth(seed, index));
            functions.filter(|function| verify(function, Rules::Llvm).is_empty()).collect()
        };
        (0..each).step_by(BATCH as usize).map(batch)
    })
}

/// A file that names its target, and the pass that it names.
fn read(path: &Path) -> (Module, String) {
    let text = std::fs::read_to_string(path).unwrap();
    let hints = FileHints::of(&text);
    let target = Target::from_spec(&hints.flags.spec(hints.llvm.unwrap_or(DEFAULT_LLVM)).unwrap()).unwrap();
    let module =
        Module::parse(&text, target).unwrap_or_else(|error| panic!("{}", error.render(&path.to_string_lossy())));
    (module, hints.flags.run_pass.unwrap())
}

/// Our own small cases for each rewrite and each guard: name, functions, pass.
fn cases() -> impl Iterator<Item = (String, Module, String)> {
    testing::mir_files(&testing::repository("engine/src/passes/tests/cases")).into_iter().map(|path| {
        let (module, pass) = read(&path);
        (path.file_stem().unwrap().to_string_lossy().into_owned(), module, pass)
    })
}

/// `count` mutants of [`cases`], in batches of one pass and target. They lie much closer to
/// the limits of each rewrite than generated functions do.
fn mutants(count: usize) -> impl Iterator<Item = (String, Vec<Function>)> {
    let total: usize = cases().map(|case| case.1.functions.len()).sum();
    cases().map(move |(_, module, pass)| {
        let seeds = module.functions.iter().zip(0..).flat_map(|seed| std::iter::repeat_n(seed, count.div_ceil(total)));
        let mutants = seeds.zip(0..).map(|((seed, stream), index)| {
            let mut mutant = mutate(seed, &mut Unstructured::new(&generate::bytes(stream, index)), Shape::Edge);
            mutant.name = format!("{}_{index}", seed.name());
            mutant
        });
        (pass, mutants.collect())
    })
}
