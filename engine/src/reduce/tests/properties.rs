//! The invariants, over generated functions and a sample of the known bugs.

use arbitrary::Unstructured;

use crate::generate::{Form, Recipe, Shape, bytes};
use crate::llvm::FileHints;
use crate::mir::Module;
use crate::reduce::invariants::{check, check_masks};
use crate::target::{DEFAULT_LLVM, Target};
use crate::testing;

fn check_generated(target: Target, pass: &str, form: Form) {
    for index in 0..testing::count(4) as u64 {
        let shape = if index % 4 == 3 { Shape::Edge } else { Shape::Pipeline };
        let module = Module::from(Recipe { target, pass, form, shape }.nth(1, index));
        if let Err(violation) = check(&module, &mut Unstructured::new(&bytes(2, index))) {
            panic!("function {index}: {violation}");
        }
    }
}

#[test]
fn invariants_hold_on_riscv() {
    check_generated(testing::riscv(22), "riscv-vector-peephole", Form::Ssa);
}

#[test]
fn invariants_hold_on_selected_amdgpu() {
    check_generated(testing::amdgpu("gfx900", 22), "si-i1-copies", Form::Selected);
}

#[test]
fn invariants_hold_on_lowered_amdgpu() {
    check_generated(testing::amdgpu("gfx1030", 22), "si-optimize-exec-masking-pre-ra", Form::Lowered);
}

#[test]
fn invariants_hold_on_known_bugs() {
    for (index, path) in testing::mir_files(&testing::repository("corpus/known")).iter().enumerate().step_by(5) {
        let text = std::fs::read_to_string(path).unwrap();
        let hints = FileHints::of(&text);
        let target = Target::from_spec(&hints.flags.spec(hints.llvm.unwrap_or(DEFAULT_LLVM)).unwrap()).unwrap();
        let module = Module::parse(&text, target).unwrap();
        if let Err(violation) = check(&module, &mut Unstructured::new(&bytes(3, index as u64))) {
            panic!("{}: {violation}", path.display());
        }
    }
}

#[test]
fn masks_only_lose_bits() {
    for target in [testing::riscv(22), testing::amdgpu("gfx900", 22)] {
        for index in 0..testing::count(20) as u64 {
            let function = Recipe { target, pass: "machine-cp", form: Form::Ssa, shape: Shape::Pipeline }.nth(4, index);
            if let Err(violation) = check_masks(&function.into(), &mut Unstructured::new(&bytes(5, index))) {
                panic!("function {index}: {violation}");
            }
        }
    }
}
