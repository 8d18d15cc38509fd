//! `mirsmith triage`.

use std::path::PathBuf;

use super::Result;
use super::flags::{LlcOptions, PassFlags, StateFlags, TargetFlags};
use super::results::{Command, ResultFlags, Task};
use crate::campaign::{FileRun, Purpose};

const EXAMPLES: &str = "\
Examples:
  mirsmith triage crashes/ --llc llc-22 --llc llc-19 --out sorted
  mirsmith triage fuzz/artifacts --out sorted
  mirsmith triage shard-1 shard-2 shard-3 shard-4 --out merged";

/// Reproduce, reduce and bucket failing files, or merge campaigns
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// .mir, .ll and .bc files, libFuzzer artifacts and result folders, or folders that hold them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    states: StateFlags,
    #[command(flatten)]
    results: ResultFlags,
}

pub(super) fn run(args: Args) -> Result {
    args.results.begin(&args.paths, &args.llc)?;
    let cancel = super::cancel_on_interrupt()?;
    let llcs = args.llc.open_all(&cancel)?;
    for path in &args.paths {
        path.metadata().map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    }
    let loader = args.target.loader(&args.passes, &args.llc, llcs.first(), &args.states);
    let task = Task { command: Command::Triage, target: &args.target, flags: loader.flags.clone() };
    let setup = args.results.setup(&task, &args.llc, &llcs, &cancel)?;
    let (paths, min_compared) = (args.paths.clone(), args.results.min_compared);
    let files = FileRun { paths, loader, purpose: Purpose::Triage, others: Vec::new(), shard: None, min_compared };
    args.results.report(&task, &setup, |observer| files.run(&setup, observer))
}
