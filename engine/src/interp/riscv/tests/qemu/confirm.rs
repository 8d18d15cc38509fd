//! Shows in QEMU that a pass's output really differs from its input.

use std::path::Path;

use super::program::{Hardware, Program};
use super::recording::Recording;
use crate::generate::{Form, Recipe, Shape};
use crate::interp::start::Start;
use crate::interp::{self, Equivalence, Settings, Symptom, Witness};
use crate::llvm::FileHints;
use crate::mir::{Function, Module};
use crate::target::{Arch, DEFAULT_LLVM, Target};
use crate::testing;

struct Miscompile {
    name: String,
    before: Function,
    after: Function,
    witness: Box<Witness>,
}

impl Miscompile {
    fn between(name: String, before: Function, after: Function, states: u32) -> Option<Miscompile> {
        match interp::refines(&before, &after, &Settings { states, ..Settings::default() }) {
            Equivalence::Differs(witness) => Some(Miscompile { name, before, after, witness }),
            _ => None,
        }
    }

    /// Whether the input does what the interpreter says and the output does not, or why QEMU cannot tell.
    fn is_confirmed(&self) -> Result<bool, &'static str> {
        if self.witness.symptom == Symptom::Volatile {
            return Err("only a volatile access differs");
        }
        let program = Program::build(&[&self.before, &self.after]);
        if program.compiled.contains(&false) {
            return Err("llc cannot finish compiling it");
        }
        // The witness may rest on garbage that this hardware does not happen to hold, so others are tried too.
        let (settings, mut ran) = (self.witness.settings, false);
        for state in [self.witness.state].into_iter().chain(0..8) {
            let start = Start::new(&settings, state);
            let Some(recording) = Recording::of(&self.before, Some(&self.after), start, settings.vlen) else {
                continue;
            };
            for writes_ones in [true, false] {
                let hardware = Hardware { vlen: recording.vlen, writes_ones };
                let [Some(before), Some(after)] = &program.run(&[(0, &recording), (1, &recording)], hardware)[..]
                else {
                    continue;
                };
                if recording.mismatch(before).is_none() && recording.mismatch(after).is_some() {
                    return Ok(true);
                }
                ran = true;
            }
        }
        if ran { Ok(false) } else { Err("its memory cannot be mapped, or QEMU aborts") }
    }
}

fn run_pass(target: Target, pass: &str, text: &str) -> Option<Vec<Function>> {
    let output = testing::llc(target, &[&format!("-run-pass={pass}")], text).ok()?;
    Some(Module::parse(&output, target).unwrap().functions)
}

/// The first `count` miscompiles of generated functions. A batch that crashes llc is skipped.
fn generated(pass: &str, count: usize) -> Vec<Miscompile> {
    const BATCH: u64 = 250;
    let recipe = Recipe { target: testing::riscv(DEFAULT_LLVM), pass, form: Form::Ssa, shape: Shape::Pipeline };
    let batch = |batch: u64| {
        let before: Vec<_> = (batch * BATCH..(batch + 1) * BATCH).map(|index| recipe.nth(1, index)).collect();
        let text: String = before.iter().map(Function::to_string).collect();
        let pairs = before.into_iter().zip(run_pass(recipe.target, pass, &text).unwrap_or_default());
        pairs.filter_map(|(before, after)| Miscompile::between(before.name.clone(), before, after, 4))
    };
    (0..20 * count as u64).flat_map(batch).take(count).collect()
}

/// The miscompile that the file's RUN line shows, if any.
fn stored(path: &Path) -> Option<Miscompile> {
    let text = std::fs::read_to_string(path).unwrap();
    let hints = FileHints::of(&text);
    let target = Target::from_spec(&hints.flags.spec(hints.llvm.unwrap_or(DEFAULT_LLVM))?)
        .ok()
        .filter(|target| target.arch() == Arch::Riscv)?;
    let before = Module::parse(&text, target).ok()?.functions.pop()?;
    let after = run_pass(target, hints.flags.run_pass.as_ref()?, &text)?.pop()?;
    Miscompile::between(path.display().to_string(), before, after, 64)
}

/// Takes the files under `MIRSMITH_TEST_FINDINGS`, else what the generator finds in `MIRSMITH_TEST_PASS`.
#[test]
#[ignore = "needs llc-22, clang-22, ld.lld-22 and qemu-riscv64"]
fn qemu_confirms_miscompiles() {
    let miscompiles = match std::env::var_os("MIRSMITH_TEST_FINDINGS") {
        Some(folder) => testing::mir_files(folder.as_ref()).iter().filter_map(|path| stored(path)).collect(),
        None => {
            generated(&std::env::var("MIRSMITH_TEST_PASS").unwrap_or("riscv-vector-peephole".into()), testing::count(3))
        }
    };
    let (mut confirmed, mut unconfirmed) = (0, 0);
    for miscompile in &miscompiles {
        let Miscompile { name, before, after, witness } = miscompile;
        match miscompile.is_confirmed() {
            Ok(true) => {
                confirmed += 1;
                println!("{name}: confirmed");
            }
            Ok(false) => {
                unconfirmed += 1;
                println!("{name}: unconfirmed\n{before}{after}{witness:#?}");
            }
            Err(why) => println!("{name}: not showable: {why}"),
        }
    }
    println!(
        "{confirmed} confirmed, {unconfirmed} unconfirmed, {} not showable",
        miscompiles.len() - confirmed - unconfirmed
    );
    assert!(confirmed > 0 && unconfirmed == 0);
}
