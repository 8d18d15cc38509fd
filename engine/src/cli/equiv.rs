//! `mirsmith equiv`.

use std::path::PathBuf;

use super::flags::{PassFlags, StateFlags, TargetFlags};
use super::{Exit, Result, show};
use crate::campaign::{CaseFile, Counts};
use crate::oracle::compare_functions;

/// Say whether AFTER does everything defined that BEFORE does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  llc -run-pass=machine-cse before.mir -o - | mirsmith equiv before.mir -")]
pub(super) struct Args {
    before: PathBuf,
    /// Its functions are matched by name, unless each file has only one
    after: PathBuf,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    states: StateFlags,
}

pub(super) fn run(args: Args) -> Result {
    if args.before.as_os_str() == "-" && args.after.as_os_str() == "-" {
        return Err("only one of BEFORE and AFTER can be standard input".into());
    }
    let before = args.target.read(&args.before, &PassFlags::default(), None)?;
    let after = CaseFile::read(&args.after, &before.target.into(), Some(before.target.spec().llvm))?;
    let is_pair = before.module.functions.len() == 1 && after.module.functions.len() == 1;
    let by_name: rustc_hash::FxHashMap<_, _> =
        after.module.functions.iter().map(|function| (function.name(), function)).collect();
    let mut counts = Counts::default();
    for case in before.cases(args.states.states())? {
        let function = &case.function;
        let other = if is_pair { after.module.functions.first() } else { by_name.get(function.name()).copied() };
        let other = other.ok_or_else(|| format!("{}: no function is named `{}`", after.name, function.name()))?;
        let verdict = compare_functions(&case, other.clone());
        counts.add(&verdict);
        show::verdict(case.function.name(), &case, &verdict);
    }
    Ok(Exit::of(counts.failed > 0, counts.compared > 0))
}
