//! `mirsmith triage`.

use std::path::PathBuf;

use super::Result;
use super::flags::{LlcOptions, PassFlags, StateFlags, TargetFlags};
use super::results::ResultFlags;
use crate::campaign::Triage;

const EXAMPLES: &str = "\
Examples:
  mirsmith triage crashes/ --llc llc-22 --llc llc-19 --out sorted
  mirsmith triage fuzz/artifacts --out sorted
  mirsmith triage shard-1 shard-2 shard-3 shard-4 --out merged";

/// Reproduce, reduce and bucket failing files, or merge campaigns
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// .mir files, libFuzzer artifacts and result folders, or folders that hold them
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
    let cancel = super::cancel_on_interrupt()?;
    let llcs = args.llc.open_all(&cancel)?;
    for path in &args.paths {
        let real = path.canonicalize().map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if args.results.out.as_ref().is_some_and(|out| out.canonicalize().is_ok_and(|out| out == real)) {
            return Err(format!("--out {} is also an input; name another folder", path.display()).into());
        }
    }
    let setup = args.results.setup(&args.llc, &llcs, &cancel)?;
    let triage = Triage {
        paths: args.paths,
        flags: args.target.with(&args.passes),
        llvm: args.target.llvm(llcs.first()),
        llc: llcs.first().cloned(),
        states: args.states.states(),
    };
    args.results.report(&setup, |observer| triage.run(&setup, observer))
}
