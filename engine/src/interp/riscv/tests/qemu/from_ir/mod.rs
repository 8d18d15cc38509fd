//! Holds generic MIR, RV32 and the extensions that QEMU lacks against QEMU, by compiling one function of IR in several ways.
//!
//! QEMU runs the function's plain `-O0` object. The interpreter must give the same bits for the IR translator's output,
//! which says which bits are defined, and then for the output of each of [`PIPELINES`].
//!
//! A difference may be LLVM's fault. The interpreter cannot be the judge of that, since a wrong model also looks like
//! a miscompile. So LLVM is blamed only where QEMU gives different results for two objects of the function.

mod inputs;
mod operations;
mod pipelines;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::program::{Hardware, Program};
use super::recording::{Recording, UNLINKED};
use super::row_name;
use crate::interp::start::Start;
use crate::interp::{self, Settings, Stop};
use crate::ir;
use crate::isa::generic;
use crate::isa::riscv::{Isa, Offer};
use crate::llvm::{Cancel, Llc, LlcLimits};
use crate::mir::Function;
use crate::target::{Opcode, Target};
use crate::testing;
use pipelines::{Functions, PIPELINES, PLAIN, Pipeline, TRANSLATOR};

const XLENS: [u32; 2] = [32, 64];
/// How many functions are generated for each XLEN.
const DEFAULT_COUNT: usize = 250;
const BATCH: usize = 250;
const HARDWARE: Hardware = Hardware { vlen: 128, writes_ones: true };
/// The start states to try. In 3 and 7, pointers overlap although they are `noalias`.
const STATES: [u32; 6] = [0, 1, 2, 5, 4, 6];
const STATES_PER_FUNCTION: usize = 4;

/// What became of one function in one pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Agrees,
    Disagrees,
    /// QEMU gives different results for two objects of the function.
    Miscompiled,
    /// The results differ, and QEMU cannot run the object to show whose fault that is. Or QEMU aborts.
    Undecided,
    NotCompiled,
    NotModelled,
    NoStartState,
    LacksRoutine,
    OtherAbi,
}

/// The first difference from the translation, if any, or why there is nothing to compare.
type Comparison = Result<Option<String>, Verdict>;

/// A function's translation, and its runs.
struct Case {
    translation: Box<Function>,
    runs: Vec<(Start, Recording)>,
}

struct Batch<'a> {
    xlen: u32,
    texts: &'a [String],
    cases: BTreeMap<usize, Case>,
    /// The functions that QEMU has shown LLVM to miscompile.
    miscompiled: BTreeSet<usize>,
    tally: &'a mut Tally,
}

#[derive(Default)]
struct Tally {
    /// By XLEN and pipeline.
    verdicts: BTreeMap<(u32, &'static str), BTreeMap<Verdict, usize>>,
    /// The opcodes and the vector families that ran in a function that agrees.
    executed: BTreeSet<&'static str>,
}

fn name(target: Target, opcode: Opcode) -> &'static str {
    row_name(target, opcode).unwrap_or_else(|| target.opcode_name(opcode))
}

fn judge(recording: &Recording, reports: Option<Vec<u64>>) -> Comparison {
    let reports = reports.ok_or(Verdict::Undecided)?;
    let ending = reports[reports.len() - recording.report_words()];
    if ending == UNLINKED { Err(Verdict::LacksRoutine) } else { Ok(recording.mismatch(&reports)) }
}

impl Batch<'_> {
    fn note(&mut self, pipeline: &'static str, verdict: Verdict) {
        *self.tally.verdicts.entry((self.xlen, pipeline)).or_default().entry(verdict).or_default() += 1;
    }

    fn note_difference(&mut self, pipeline: &'static str, verdict: Verdict, number: usize, difference: &str) {
        println!("; RV{}, {pipeline}: {verdict:?}: {difference}\n{}", self.xlen, self.texts[number]);
        self.miscompiled.extend((verdict == Verdict::Miscompiled).then_some(number));
        self.note(pipeline, verdict);
    }

    /// For each of these functions, compares QEMU's runs of its object with its translation.
    fn emulate(&self, pipeline: &Pipeline, numbers: &[usize]) -> Vec<Comparison> {
        let recordings = |&number: &usize| self.cases[&number].runs.iter().map(move |run| (number, &run.1));
        let variables = numbers.iter().flat_map(|number| &self.cases[number].runs[0].1.variables);
        let mut symbols: Vec<_> = variables.map(|(name, address)| format!("{name}={address}")).collect();
        symbols.extend(inputs::CALLEES.map(|name| format!("{name}=callee")));
        let definitions: Vec<_> = numbers.iter().map(|&number| (number, self.texts[number].clone())).collect();
        let target = pipeline.target(self.xlen);
        // An object for which GlobalISel fell back to SelectionDAG is no witness.
        let options = [pipeline.options, &["-global-isel-abort=1"]].concat();
        let program = Program::from_ir(target, &options, &inputs::prelude(), &definitions, &symbols);
        let runs: Vec<_> = numbers.iter().filter(|&&number| program.compiled[number]).flat_map(recordings).collect();
        let mut reports = program.run(&runs, HARDWARE).into_iter();
        let result = |&number: &usize| {
            if !program.compiled[number] {
                return Err(Verdict::NotCompiled);
            }
            let results: Vec<_> = recordings(&number).map(|run| judge(run.1, reports.next().unwrap())).collect();
            results.into_iter().find(|result| *result != Ok(None)).unwrap_or(Ok(None))
        };
        numbers.iter().map(result).collect()
    }

    /// Leaves in `cases` the functions on whose translation QEMU agrees.
    fn compare_translations(&mut self, mut translations: Functions, first_seed: u64) {
        for number in 0..self.texts.len() {
            let settings = Settings { seed: first_seed + number as u64, ..Settings::default() };
            match translations.remove(&number).ok_or(Verdict::NotCompiled).and_then(|it| Case::of(it, &settings)) {
                Ok(case) => _ = self.cases.insert(number, case),
                Err(verdict) => self.note(TRANSLATOR.name, verdict),
            }
        }
        let numbers: Vec<_> = self.cases.keys().copied().collect();
        for (&number, result) in numbers.iter().zip(self.emulate(&PLAIN, &numbers)) {
            match &result {
                Ok(None) => {
                    let case = &self.cases[&number];
                    let executed = case.runs.iter().flat_map(|run| &run.1.executed);
                    self.tally.executed.extend(executed.map(|&opcode| name(case.translation.target(), opcode)));
                    self.note(TRANSLATOR.name, Verdict::Agrees);
                    continue;
                }
                Ok(Some(difference)) => {
                    let mut others = PIPELINES.iter().filter(|other| other.is_emulated);
                    let is_backed = others.any(|other| self.emulate(other, &[number]) == [Ok(None)]);
                    let verdict = if is_backed { Verdict::Miscompiled } else { Verdict::Disagrees };
                    self.note_difference(TRANSLATOR.name, verdict, number, &format!("in QEMU at -O0, {difference}"));
                }
                Err(verdict) => self.note(TRANSLATOR.name, *verdict),
            }
            self.cases.remove(&number);
        }
    }

    fn compare_outputs(&mut self, pipeline: &Pipeline, outputs: &Functions) {
        let target = pipeline.target(self.xlen);
        for number in self.cases.keys().copied().collect::<Vec<_>>() {
            let has_same_abi = target.has_feature("d") || inputs::has_only_integer_arguments(&self.texts[number]);
            let mut executed = Vec::new();
            let result = match outputs.get(&number) {
                _ if !has_same_abi => Err(Verdict::OtherAbi),
                None => Err(Verdict::NotCompiled),
                Some(output) => self.cases[&number].interpret(output, &mut executed),
            };
            match result {
                Ok(None) => {
                    self.tally.executed.extend(executed.into_iter().map(|opcode| name(target, opcode)));
                    self.note(pipeline.name, Verdict::Agrees);
                }
                Ok(Some(difference)) => {
                    let verdict = match pipeline.is_emulated.then(|| self.emulate(pipeline, &[number]).remove(0)) {
                        Some(Ok(None)) => Verdict::Disagrees,
                        Some(Ok(Some(_))) => Verdict::Miscompiled,
                        _ if self.miscompiled.contains(&number) => Verdict::Miscompiled,
                        _ => Verdict::Undecided,
                    };
                    self.note_difference(pipeline.name, verdict, number, &format!("in the interpreter, {difference}"));
                }
                Err(verdict) => self.note(pipeline.name, verdict),
            }
        }
    }
}

impl Case {
    fn of(translation: Box<Function>, settings: &Settings) -> Result<Case, Verdict> {
        if !interp::unmodelled(&translation).is_empty() {
            return Err(Verdict::NotModelled);
        }
        let starts = STATES.into_iter().map(|state| Start::new(settings, state));
        let runs = starts.filter_map(|start| Some((start, Recording::of(&translation, None, start, HARDWARE.vlen)?)));
        let runs: Vec<_> = runs.take(STATES_PER_FUNCTION).collect();
        if runs.is_empty() { Err(Verdict::NoStartState) } else { Ok(Case { translation, runs }) }
    }

    /// How the interpreter's runs of `output` differ from those of the translation, and so from QEMU's.
    fn interpret(&self, output: &Function, executed: &mut Vec<Opcode>) -> Comparison {
        if !interp::unmodelled(output).is_empty() {
            return Err(Verdict::NotModelled);
        }
        for &(start, _) in &self.runs {
            let mut recording =
                Recording::of(&self.translation, Some(output), start, HARDWARE.vlen).ok_or(Verdict::NoStartState)?;
            let run = recording.candidate.take().unwrap();
            executed.extend(run.executed);
            let difference = match run.reports {
                Ok(reports) => recording.mismatch(&reports),
                Err(Stop::Unmodelled(_)) => return Err(Verdict::NotModelled),
                Err(stop) => Some(stop.to_string()),
            };
            if difference.is_some() {
                return Ok(difference);
            }
        }
        Ok(None)
    }
}

impl Tally {
    fn compare(&mut self, llc: &Llc, xlen: u32, texts: &[String], first_seed: u64) {
        let source = ir::Module::new(inputs::prelude() + &texts.concat());
        let mut batch = Batch { xlen, texts, cases: BTreeMap::new(), miscompiled: BTreeSet::new(), tally: self };
        batch.compare_translations(TRANSLATOR.run(llc, xlen, &source), first_seed);
        let source = ir::Module::new(batch.cases.keys().fold(inputs::prelude(), |text, &number| text + &texts[number]));
        for pipeline in &PIPELINES {
            batch.compare_outputs(pipeline, &pipeline.run(llc, xlen, &source));
        }
    }

    /// Prints those of `opcodes` that never ran, and returns how many did.
    fn coverage(&self, what: &str, is_counted: impl Fn(Target, Opcode) -> bool) -> usize {
        let target = PLAIN.target(64);
        let all: BTreeSet<_> =
            target.opcodes().filter(|&opcode| is_counted(target, opcode)).map(|opcode| name(target, opcode)).collect();
        let missed = &all - &self.executed;
        println!("{} of {} {what} executed; never: {missed:?}", all.len() - missed.len(), all.len());
        all.len() - missed.len()
    }
}

/// Whether it is a modelled instruction of the extensions in [`PIPELINES`] that QEMU does not run.
fn is_not_emulated(target: Target, opcode: Opcode) -> bool {
    const PREFIXES: [&str; 12] = [
        "CZERO_", "FLI_", "FMINM_", "FMAXM_", "FROUND", "FLTQ_", "FLEQ_", "FMVH_", "FMVP_", "CM_", "LD_RV32", "SD_RV32",
    ];
    if let Some(inst) = Isa::of(target).vector(opcode) {
        return matches!(inst.family.offer, Offer::With(_));
    }
    row_name(target, opcode).is_some_and(|name| {
        let is_in_integer_registers = name.ends_with("INX") || name.ends_with("IN32X");
        // The bits that order an atomic instruction make no difference to QEMU's one thread.
        let is_new_atomic = name.starts_with("AMO")
            && (name.starts_with("AMOCAS") || name.ends_with("_B") || name.ends_with("_H"))
            && !(name.contains("_AQ") || name.contains("_RL"));
        PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || is_new_atomic
            || (is_in_integer_registers && !name.starts_with("Pseudo"))
    })
}

#[test]
#[ignore = "needs llc-22, clang-22, ld.lld-22, qemu-riscv32 and qemu-riscv64"]
fn compiled_ir_agrees_with_qemu() {
    let limits = LlcLimits { time: Duration::from_secs(2), ..LlcLimits::default() };
    let llc = Llc::open("llc-22".as_ref(), limits, &Cancel::default()).unwrap();
    let (count, mut tally) = (testing::count(DEFAULT_COUNT), Tally::default());
    for xlen in XLENS {
        tally.compare(&llc, xlen, &operations::all(xlen), 0);
        // Each XLEN gets functions of its own.
        let offset = u64::from(xlen) << 32;
        for first in (0..count).step_by(BATCH) {
            let indices = offset + first as u64..offset + count.min(first + BATCH) as u64;
            tally.compare(&llc, xlen, &inputs::generated(PLAIN.target(xlen), indices.clone()), indices.start);
        }
    }
    for ((xlen, pipeline), verdicts) in &tally.verdicts {
        println!("RV{xlen}, {pipeline}: {verdicts:?}");
    }
    let generic = tally.coverage("generic opcodes", |target, opcode| generic::meaning(target, opcode).is_some());
    let not_emulated = tally.coverage("instructions that QEMU does not run", is_not_emulated);
    for xlen in XLENS {
        let functions = count + operations::all(xlen).len();
        for pipeline in PIPELINES.iter().chain([&TRANSLATOR]) {
            let of = |verdict| tally.verdicts[&(xlen, pipeline.name)].get(&verdict).copied().unwrap_or(0);
            let (agrees, place) = (of(Verdict::Agrees), format!("RV{xlen}, {}", pipeline.name));
            assert_eq!(of(Verdict::Disagrees), 0, "{place}: QEMU disagrees");
            assert!(of(Verdict::Undecided) <= agrees / 1000, "{place}: too many differences are undecided");
            assert!(of(Verdict::Miscompiled) <= agrees / 25, "{place}: too many differences are blamed on LLVM");
            assert!(agrees * 100 >= functions * pipeline.floor, "{place}: too few functions are compared");
        }
    }
    assert!(count < DEFAULT_COUNT || (generic >= 160 && not_emulated >= 160), "too few opcodes are executed");
}
