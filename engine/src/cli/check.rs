//! `mirsmith check`.

use std::path::PathBuf;

use super::Result;
use super::flags::{LlcOptions, PassFlags, StateFlags, TargetFlags};
use super::results::{Command, ResultFlags, Task};
use crate::campaign::{FileRun, Other, Purpose, Shard};

const EXAMPLES: &str = "\
Examples:
  mirsmith check --llc llc-22 program.ll -O3                 names the first pass that breaks a function
  mirsmith check --llc build/bin/llc --baseline llc-22 llvm/test/CodeGen/RISCV --out results
  mirsmith check --llc llc-22 -mtriple=riscv64 -mattr=+v -run-pass=riscv-vl-optimizer a.mir b.mir
  mirsmith check -run-pass=si-i1-copies --against llc-22 test.mir";

/// Run passes on your own programs and tests, and name the first that breaks a function
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// .mir, .ll and .bc files, folders that hold them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the outputs with those of `built-in` or of another llc
    #[arg(long, value_name = "SUBJECT")]
    against: Option<PathBuf>,
    /// Check only this part of the files
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Accepted for llc's sake: the verifier always runs
    #[arg(long, hide = true)]
    verify_machineinstrs: bool,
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
    let mut others: Vec<_> = llcs.iter().skip(1).cloned().map(Other::Llc).collect();
    others.extend(args.against.as_ref().map(|name| args.llc.open_other(name, &cancel)).transpose()?);
    let loader = args.target.loader(&args.passes, &args.llc, llcs.first(), &args.states);
    let task = Task { command: Command::Check, target: &args.target, flags: loader.flags.clone() };
    let setup = args.results.setup(&task, &args.llc, &llcs, &cancel)?;
    let (paths, min_compared) = (args.paths.clone(), args.results.min_compared);
    let files = FileRun { paths, loader, purpose: Purpose::Check, others, shard: args.shard, min_compared };
    args.results.report(&task, &setup, |observer| files.run(&setup, observer))
}
