//! `mirsmith reduce`: llvm-reduce's command line for MIR, and reduction without a script.

mod destination;
mod keeping;
mod script;
mod supervisor;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::flags::{self, LlcOptions, PassFlags, StateFlags, TargetFlags};
use super::{Exit, Result, output};
use crate::llvm::Cancel;
use crate::oracle::SameFailure;
use crate::reduce::{DELTA_PASSES, DeltaPass, Options};
use destination::Destination;
use keeping::Keeping;
use script::Script;
use supervisor::{Supervisor, Test};

const EXAMPLES: &str = "\
Examples:
  mirsmith reduce --llc llc-22 -run-pass=machine-cse crash.mir    keeps the failure that `check` reports
  mirsmith reduce --llc llc-22 program.ll                         finds the pass, and reduces the MIR that it gets
  mirsmith reduce --test ./interesting.sh -j 8 big.mir -o small.mir";

/// Make a failing file small
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A MIR file, or - for standard input. With --llc, also IR, which is taken to the pass at fault
    #[arg(required_unless_present = "print_delta_passes", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Where the smallest file so far is kept, or - to print the result
    #[arg(short, long, value_name = "FILE", default_value = "reduced.mir")]
    output: PathBuf,
    /// Replace the input
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// The input's language
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = ["mir"])]
    language: Option<String>,
    /// Accepted for llvm-reduce's sake: they change nothing here
    #[arg(long, hide = true, overrides_with = "simplify_mir", alias = "skip-verify-interesting-after-counting-chunks")]
    simplify_mir: bool,
    #[command(flatten)]
    test: TestFlags,
    #[command(flatten)]
    deltas: DeltaFlags,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    states: StateFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Test script")]
struct TestFlags {
    /// A program that gets a file as its last argument and exits with 0 if it is interesting
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["run_pass", "passes"])]
    test: Option<PathBuf>,
    /// An argument to put before the file
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true, requires = "test")]
    test_arg: Vec<OsString>,
    /// How long one test may take; a slower candidate is not interesting
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = flags::duration, alias = "test-timeout", requires = "test")]
    timeout: Duration,
    /// How many tests to run at once; the result is the same
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// Print what the test prints
    #[arg(long)]
    verbose: bool,
    /// Let LLVM's tools symbolize stacks and write crash reports
    #[arg(long)]
    preserve_debug_environment: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Delta passes")]
struct DeltaFlags {
    /// Run only these, in this order
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = delta_pass)]
    delta_passes: Vec<&'static DeltaPass>,
    /// Leave these out
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = delta_pass)]
    skip_delta_passes: Vec<&'static DeltaPass>,
    /// List them
    #[arg(long)]
    print_delta_passes: bool,
    /// Go through them at most N times [default: until nothing changes]
    #[arg(long, value_name = "N")]
    max_pass_iterations: Option<usize>,
    /// Halve the chunks N times before the first test
    #[arg(long, value_name = "N", default_value_t = 0)]
    starting_granularity_level: u32,
    /// Stop if a candidate cannot be repaired, instead of skipping it
    #[arg(long)]
    abort_on_invalid_reduction: bool,
}

fn delta_pass(name: &str) -> std::result::Result<&'static DeltaPass, &'static str> {
    DeltaPass::named(name).ok_or("no delta pass has this name; --print-delta-passes lists them")
}

impl DeltaFlags {
    fn applied_to(&self, usual: Options) -> Options {
        let mut passes = if self.delta_passes.is_empty() { usual.passes } else { self.delta_passes.clone() };
        passes.retain(|pass| self.skip_delta_passes.iter().all(|skipped| skipped.name != pass.name));
        let max_iterations = self.max_pass_iterations.unwrap_or(usual.max_iterations);
        Options { passes, max_iterations, starting_granularity: self.starting_granularity_level }
    }
}

pub(super) fn run(args: Args) -> Result {
    let Some(input) = args.file.as_deref().filter(|_| !args.deltas.print_delta_passes) else {
        DELTA_PASSES.iter().for_each(|pass| output::line(format_args!("{:<27}{}", pass.name, pass.summary)));
        return Ok(Exit::Clean);
    };
    let cancel = super::cancel_on_interrupt()?;
    match &args.test.test {
        Some(program) => with_script(&args, input, program, &cancel),
        None => with_subject(&args, input, &cancel),
    }
}

impl Args {
    fn supervisor<P: Test>(&self, input: &Path, predicate: P, cancel: &Cancel) -> Result<Supervisor<P>> {
        let destination =
            if self.in_place { Destination::in_place(input)? } else { Destination::new(&self.output, input)? };
        Ok(Supervisor::new(predicate, destination, self.deltas.abort_on_invalid_reduction, cancel))
    }
}

fn with_script(args: &Args, input: &Path, program: &Path, cancel: &Cancel) -> Result {
    // An llc only chooses the dialect here.
    let file = args.target.read(input, &args.passes, args.llc.open_all(cancel)?.first())?;
    let script = Script::new(program, &args.test, cancel)?;
    let mut supervisor = args.supervisor(input, script, cancel)?;
    supervisor.predicate.insist_on(&file.module, &file.name)?;
    supervisor.reduce(&file.module, &args.deltas.applied_to(Options::default()))?;
    supervisor.predicate.note_timeouts();
    Ok(Exit::Clean)
}

fn with_subject(args: &Args, input: &Path, cancel: &Cancel) -> Result {
    let llcs = args.llc.open_all(cancel)?;
    let hit = args.target.loader(&args.passes, &args.llc, llcs.first(), &args.states).first_failure(input)?;
    let (failing, stage) = (&hit.failing, hit.subject.stage());
    args.target.note_doubts(failing.case.function.file_target());
    if hit.subject.program().is_some() {
        let kind = failing.cause.kind;
        return Err(format!("the {kind} in {stage} shows only when llc starts from IR, so there is no MIR to reduce; llvm-reduce reduces IR").into());
    }
    if args.in_place && hit.program.is_some() {
        return Err("--in-place would replace IR with MIR: name an output with -o".into());
    }
    output::status(format_args!(
        "keeping the {} in {stage} of {}: {}",
        failing.cause.kind,
        failing.case.function.name(),
        failing.cause
    ));

    let mut predicate = SameFailure::new(&*hit.subject, failing, cancel);
    let source = predicate.start()?;
    let mut supervisor = args.supervisor(input, Keeping { predicate, subject: &hit.subject }, cancel)?;
    supervisor.reduce(&source, &args.deltas.applied_to(SameFailure::options()))?;
    Ok(Exit::Clean)
}
