//! What the bytes of each fuzz target mean. The property tests use the same, and triage reads libFuzzer's artifacts with it.

use std::path::Path;

use arbitrary::Unstructured;

use super::case_file::CaseFile;
use super::{TargetChoice, plan};
use crate::generate::{self, Choose, Recipe, Shape};
use crate::interp::Settings;
use crate::llvm::{LlcFlags, known};
use crate::oracle::Case;
use crate::passes::BUILT_IN;
use crate::subjects::{AnySubject, REMAT, Tool};
use crate::target::{Arch, DEFAULT_LLVM, Target};

/// A target under `fuzz/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FuzzTarget {
    Parse,
    Roundtrip,
    FoldMasks,
    I1Copies,
    ExecMasking,
    Remat,
    Reduce,
    Pipeline,
}

const NAMES: [(FuzzTarget, &str); 8] = [
    (FuzzTarget::Parse, "parse"),
    (FuzzTarget::Roundtrip, "roundtrip"),
    (FuzzTarget::FoldMasks, "fold_masks"),
    (FuzzTarget::I1Copies, "i1_copies"),
    (FuzzTarget::ExecMasking, "exec_masking"),
    (FuzzTarget::Remat, "remat"),
    (FuzzTarget::Reduce, "reduce"),
    (FuzzTarget::Pipeline, "pipeline"),
];

/// Whether libFuzzer wrote the file, going by its name.
pub(super) fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    path.extension().is_none()
        && ["crash-", "timeout-", "oom-", "leak-", "minimized-from-"].iter().any(|prefix| name.starts_with(prefix))
}

impl FuzzTarget {
    /// cargo-fuzz puts an artifact into a folder with its target's name.
    pub(super) fn of_artifact(path: &Path) -> Option<FuzzTarget> {
        let path = path.canonicalize().ok()?;
        let folder = path.parent()?.file_name()?;
        NAMES.iter().find(|row| row.1 == folder).map(|row| row.0)
    }

    /// The checks that `bytes` stand for, in order.
    pub(crate) fn checks(self, bytes: &[u8]) -> Vec<(AnySubject, Case)> {
        if self == FuzzTarget::Parse {
            let file = CaseFile::parse(
                "input".into(),
                String::from_utf8_lossy(bytes).into_owned(),
                &LlcFlags::default(),
                None,
            );
            let cases = file.and_then(|file| file.cases(Settings::default())).unwrap_or_default();
            return cases.into_iter().map(|case| (subject(Tool::Roundtrip.name()), case)).collect();
        }
        let bytes = extended(bytes);
        let u = &mut Unstructured::new(&bytes);
        let settings = Settings { seed: u.below(1 << 15) as u64, ..Settings::default() };
        let any_pass = BUILT_IN[u.below(BUILT_IN.len())].name;
        let tool = |tool: Tool, (_, case)| (subject(tool.name()), case);
        match self {
            FuzzTarget::Parse | FuzzTarget::Roundtrip => vec![tool(Tool::Roundtrip, pass_case(any_pass, settings, u))],
            FuzzTarget::FoldMasks => vec![pass_case("riscv-fold-masks", settings, u)],
            FuzzTarget::I1Copies => vec![pass_case("si-i1-copies", settings, u)],
            FuzzTarget::ExecMasking => vec![pass_case("si-optimize-exec-masking-pre-ra", settings, u)],
            FuzzTarget::Remat => vec![remat_case(settings, u)],
            FuzzTarget::Reduce => {
                let check = pass_case(any_pass, settings, u);
                vec![tool(Tool::MaskReducer, check.clone()), tool(Tool::Reducer, check)]
            }
            FuzzTarget::Pipeline => pipeline(any_pass, settings, u),
        }
    }
}

/// If the first byte is odd, random bytes follow the input. libFuzzer starts with inputs of a few
/// bytes, and this gives it whole functions at once; the other half of its inputs still shrink.
fn extended(bytes: &[u8]) -> Vec<u8> {
    let Some((first, rest)) = bytes.split_first() else { return Vec::new() };
    let seed = bytes.iter().take(8).fold(0, |seed, &byte| seed << 8 | u64::from(byte));
    if first % 2 == 1 { [rest, &generate::bytes(seed, 0)].concat() } else { rest.to_vec() }
}

fn subject(name: &str) -> AnySubject {
    plan::built_in(name).expect("the pass is built in")
}

fn target(arch: Arch, u: &mut Unstructured) -> Target {
    let llvm = u.pick(if arch == Arch::Riscv {
        &[DEFAULT_LLVM, DEFAULT_LLVM, 19, 18]
    } else {
        &[DEFAULT_LLVM, DEFAULT_LLVM, 19]
    });
    let targets = TargetChoice { flags: LlcFlags::default(), release: llvm.into() }.targets(arch);
    u.pick(&targets.expect("the default targets exist"))
}

fn pass_case(pass: &str, settings: Settings, u: &mut Unstructured) -> (AnySubject, Case) {
    let info = BUILT_IN.iter().find(|info| info.name == pass).expect("the pass is built in");
    let recipe = Recipe {
        target: target(info.arch, u),
        pass,
        form: known::facts(pass).form(),
        shape: u.pick(&[Shape::Pipeline, Shape::Edge]),
    };
    (subject(pass), Case::new(recipe.function(u), settings))
}

fn remat_case(settings: Settings, u: &mut Unstructured) -> (AnySubject, Case) {
    let (function, script) = generate::remat::case(target(u.pick(&Arch::ALL), u), u);
    (subject(REMAT), Case { script: Some(script), ..Case::new(function, settings) })
}

/// A function for `first` goes through that pass and the later ones of its backend. The
/// rematerializer and the reducer then get the result.
fn pipeline(first: &str, settings: Settings, u: &mut Unstructured) -> Vec<(AnySubject, Case)> {
    let (_, mut case) = pass_case(first, settings, u);
    let arch = case.function.target().arch();
    let mut checks = Vec::new();
    for pass in BUILT_IN.iter().skip_while(|pass| pass.name != first).filter(|pass| pass.arch == arch) {
        let subject = subject(pass.name);
        let verdict = subject.check_one(&case).expect("no llc is involved");
        checks.push((subject, case.clone()));
        if verdict.failure().is_some() {
            return checks;
        }
        verdict.rewritten.into_iter().for_each(|output| case.function = *output);
    }
    let script = generate::remat::script(&case.function, u);
    checks.push((subject(REMAT), Case { script: Some(script), ..case.clone() }));
    checks.push((subject(Tool::Reducer.name()), case));
    checks
}
