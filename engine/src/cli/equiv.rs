//! `mirsmith equiv`.

use std::path::PathBuf;

use super::flags::{self, PassFlags, StateFlags, TargetFlags};
use super::{Exit, Result, output, show};
use crate::campaign::{CaseFile, Counts, FOR_FILES};
use crate::oracle::{Reduced, compare_functions};

/// Say whether AFTER does everything defined that BEFORE does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  llc -run-pass=machine-cse before.mir -o - | mirsmith equiv before.mir -")]
pub(super) struct Args {
    before: PathBuf,
    /// Its functions are matched by name, unless each file has only one
    after: PathBuf,
    /// How much of what differs must be compared for exit code 0
    #[arg(long, value_name = "PERCENT", default_value_t = FOR_FILES, value_parser = flags::percent)]
    min_compared: f64,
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
    let after = CaseFile::read(&args.after, &before.target.into(), Some(before.target.release()))?;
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
        let name = function.name().to_owned();
        if verdict.failure().is_none() {
            show::sound(
                &name,
                verdict.rewritten.is_some(),
                verdict.obstacle().filter(|_| verdict.is_unchecked()),
                None,
            );
        }
        Reduced::new(case, verdict).iter().for_each(|failing| show::failure(&name, None, failing, true));
    }
    let doubt = counts.too_little(args.min_compared);
    doubt.iter().for_each(|doubt| output::line(format_args!("not checked: {doubt}")));
    Ok(Exit::of(counts.failed > 0, doubt.is_none()))
}
