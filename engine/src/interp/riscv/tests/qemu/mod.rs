//! Holds the interpreter and its findings against QEMU.

mod confirm;
mod from_ir;
mod program;
mod recording;
mod single;

use std::collections::BTreeSet;

use arbitrary::Unstructured;

use crate::generate::{self, Choose, Form, Recipe, Shape};
use crate::interp::Settings;
use crate::interp::start::Start;
use crate::isa::riscv::{Decoded, Isa, Offer, ScalarInst, ScalarMeaning, Sew, VectorFamily, xlen};
use crate::mir::{Function, Module};
use crate::target::{InstFlags, Opcode, Target};
use crate::testing;
use program::{Hardware, Program};
use recording::Recording;

const VLENS: [u32; 2] = [128, 256];
/// How many functions are linked into one program.
const BATCH: usize = 2000;

/// The extensions that the generator uses and QEMU 7.2 has.
fn target(xlen: u32) -> Target {
    let attrs = "+v,+m,+d,+zba,+zbb,+zbs,+zbkb,+zfh,+zvfh,+short-forward-branch-ialu,+conditional-cmv-fusion";
    Target::new(&format!("riscv{xlen}"), "", attrs, 22).unwrap()
}

fn vector_families() -> impl Iterator<Item = &'static VectorFamily> {
    VectorFamily::all().iter().filter(|family| family.offer == Offer::Always)
}

fn needs_rv64(name: &str) -> bool {
    let name = name.trim_start_matches("PseudoCC");
    let is_on_words = name.ends_with('W') && !name.starts_with('F') && !["LW", "SW"].contains(&name);
    is_on_words
        || ["LD", "SD", "LWU", "FMV_X_D", "FMV_D_X"].contains(&name)
        || name.split('_').any(|part| ["L", "LU", "RV64"].contains(&part))
}

/// The scalar instructions that compute or move data, as instruction selection emits them.
fn data_scalars(target: Target) -> impl Iterator<Item = &'static ScalarInst> {
    use ScalarMeaning::*;
    const RV32_ONLY: [&str; 4] = ["REV8_RV32", "ZEXT_H_RV32", "BuildPairF64Pseudo", "SplitF64Pseudo"];
    let (isa, is_rv32) = (Isa::of(target), xlen(target) == 32);
    let common = isa.scalars().filter(move |row| match row.meaning {
        _ if is_rv32 && needs_rv64(target.opcode_name(row.opcode)) => false,
        LoadRegisters | StoreRegisters => !target.desc(row.opcode).is(InstFlags::PSEUDO),
        meaning => matches!(meaning, Compute { .. } | Load { .. } | Store { .. } | Select),
    });
    common.chain(RV32_ONLY.into_iter().filter(move |_| is_rv32).map(move |name| {
        let Some(Decoded::Scalar(row)) = isa.decode(target.opcode(name).unwrap()) else { panic!("{name} has no row") };
        row
    }))
}

/// The name of the row behind `opcode`.
fn row_name(target: Target, opcode: Opcode) -> Option<&'static str> {
    Some(match Isa::of(target).decode(opcode)? {
        Decoded::Scalar(_) => target.opcode_name(opcode),
        Decoded::Vector(inst) => &inst.family.name,
    })
}

fn all_rows(target: Target) -> BTreeSet<&'static str> {
    let scalars = data_scalars(target).map(|row| target.opcode_name(row.opcode));
    scalars.chain(vector_families().map(|family| family.name.as_str())).collect()
}

#[derive(Default)]
struct Tally {
    functions: usize,
    compared: usize,
    runs: usize,
    uncompiled: usize,
    covered: BTreeSet<&'static str>,
    disagreements: Vec<String>,
}

impl Tally {
    /// Runs each function from `states` start states at each VLEN.
    fn compare(&mut self, functions: &[Function], states: u32) {
        let program = Program::build(&functions.iter().collect::<Vec<_>>());
        let (mut compared, mut wrong) = (BTreeSet::new(), BTreeSet::new());
        for vlen in VLENS {
            let mut recordings = Vec::new();
            for (index, function) in functions.iter().enumerate().filter(|&(index, _)| program.compiled[index]) {
                let settings = Settings { seed: (self.functions + index) as u64, states, vlen };
                let starts = (0..states).map(|state| Start::new(&settings, state + index as u32));
                recordings
                    .extend(starts.filter_map(|start| Some((index, Recording::of(function, None, start, vlen)?))));
            }
            let cases: Vec<_> = recordings.iter().map(|(index, recording)| (*index, recording)).collect();
            for (&(index, recording), reports) in
                cases.iter().zip(program.run(&cases, Hardware { vlen, writes_ones: true }))
            {
                let mismatch = reports.map_or(Some("QEMU aborts".into()), |reports| recording.mismatch(&reports));
                if let Some(mismatch) = mismatch.filter(|_| wrong.insert(index)) {
                    self.disagreements.push(format!("# In QEMU at VLEN {vlen}, {mismatch}\n{}", functions[index]));
                }
                let target = functions[index].target();
                self.covered.extend(recording.executed.iter().filter_map(|&opcode| row_name(target, opcode)));
                compared.insert(index);
                self.runs += 1;
            }
        }
        self.functions += functions.len();
        self.compared += compared.len();
        self.uncompiled += program.compiled.iter().filter(|&&compiled| !compiled).count();
    }

    fn assert_agreement(mut self, target: Target) {
        let Tally { functions, compared, runs, uncompiled, .. } = self;
        let rows = all_rows(target);
        let missed: Vec<_> = rows.difference(&self.covered).collect();
        self.disagreements.sort_by_key(String::len);
        self.disagreements.iter().for_each(|disagreement| println!("{disagreement}"));
        println!(
            "{functions} functions, {uncompiled} that llc failed on, {compared} compared in {runs} runs at VLEN {VLENS:?}"
        );
        println!("{} of {} rows covered: {:?}", rows.len() - missed.len(), rows.len(), self.covered);
        assert_eq!(self.disagreements.len(), 0, "functions on which QEMU disagrees");
        assert!(missed.is_empty(), "not covered: {missed:?}");
        assert!(compared * 100 >= functions * 95);
    }
}

#[test]
#[ignore = "needs llc-22, clang-22, ld.lld-22 and qemu-riscv64"]
fn generated_functions_agree_with_qemu() {
    const PASSES: [&str; 4] = ["riscv-vector-peephole", "riscv-vl-optimizer", "riscv-opt-w-instrs", "finalize-isel"];
    const SEARCH: usize = 100_000;
    let (target, mut tally) = (target(64), Tally::default());
    let recipe = |index: u64| Recipe {
        target,
        pass: PASSES[index as usize % PASSES.len()],
        form: Form::Ssa,
        shape: Shape::Pipeline,
    };
    let mut stream = (0..).map(|index| recipe(index).nth(1, index));
    let count = testing::count(300);
    while tally.functions < count {
        tally.compare(&stream.by_ref().take(BATCH.min(count - tally.functions)).collect::<Vec<_>>(), 2);
    }
    // A small sample misses rare rows, so later functions that execute one are added.
    let mut missing = &all_rows(target) - &tally.covered;
    let mut extra = Vec::new();
    for function in stream.take(SEARCH) {
        let is_missing = |opcode| row_name(target, opcode).is_some_and(|name| missing.contains(name));
        if function.all_insts().any(|inst| is_missing(function[inst].opcode)) {
            let runs: Vec<_> = (0..4)
                .map(|state| Recording::of(&function, None, Start::new(&Settings::default(), state), VLENS[0]))
                .collect();
            let is_always_run = |name| {
                runs.iter().all(|run| {
                    run.as_ref()
                        .is_some_and(|run| run.executed.iter().any(|&opcode| row_name(target, opcode) == Some(name)))
                })
            };
            missing.retain(|name| !is_always_run(*name));
            extra.push(function);
        }
        if missing.is_empty() {
            break;
        }
    }
    extra.chunks(BATCH).for_each(|batch| tally.compare(batch, 4));
    tally.assert_agreement(target);
}

#[test]
#[ignore = "needs llc-22, clang-22, ld.lld-22 and qemu-riscv64"]
fn lowered_frames_agree_with_qemu() {
    let target = Target::new("riscv64", "", "+v,+m,+d,+prefer-vsetvli-over-read-vlenb", 22).unwrap();
    let recipe = Recipe { target, pass: "prologepilog", form: Form::Ssa, shape: Shape::Pipeline };
    let functions = (0..testing::count(100) as u64).map(|index| recipe.nth(1, index).to_string());
    // QEMU's gap can be bridged only before `frm` is written.
    let text: String = functions.filter(|function| !function.contains("_RTZ_")).collect();
    let lowered = testing::llc(target, &["-O0", "-start-before=finalize-isel", "-stop-after=prologepilog"], &text);
    let mut tally = Tally::default();
    tally.compare(&Module::parse(&lowered.unwrap(), target).unwrap().functions, 2);
    assert_eq!(tally.disagreements, Vec::<String>::new());
    assert!(tally.covered.contains("PseudoReadVLENBViaVSETVLIX0") && tally.compared * 100 >= tally.functions * 90);
}

#[test]
#[ignore = "needs llc-22, clang-22, ld.lld-22 and qemu-riscv64"]
fn single_instructions_agree_with_qemu() {
    compare_single_instructions(target(64));
}

#[test]
#[ignore = "needs llc-22, clang-22, ld.lld-22 and qemu-riscv32"]
fn single_instructions_of_rv32_agree_with_qemu() {
    compare_single_instructions(target(32));
}

fn compare_single_instructions(target: Target) {
    let mut tally = Tally::default();
    let (isa, mut functions) = (Isa::of(target), Vec::new());
    for round in 0..testing::count(1000).div_ceil(all_rows(target).len()) as u64 {
        let bytes = [0, 1, 2, 3].map(|part| generate::bytes(round, part)).concat();
        let u = &mut Unstructured::new(&bytes);
        functions.extend(data_scalars(target).map(|row| single::scalar(target, row, u)));
        for family in vector_families() {
            // On RV32, QEMU 7.2 zero-extends the scalar that a slide inserts from 32 bits.
            let is_cut = |sew: Sew| family.name.contains("SLIDE1") && sew.bits() > xlen(target);
            let variants: Vec<_> = isa.variants(family).iter().filter(|variant| !is_cut(variant.0.vtype.sew)).collect();
            let (variant, opcode) = *variants[u.below(variants.len())];
            functions.push(single::vector(target, isa.vector(opcode).unwrap(), variant.vtype, u));
        }
    }
    functions.chunks(BATCH).for_each(|batch| tally.compare(batch, 4));
    tally.assert_agreement(target);
}
