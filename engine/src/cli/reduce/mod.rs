//! `mirsmith reduce`: llvm-reduce's command line for MIR, and reduction without a script.

mod deltas;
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
use crate::reduce::{DELTA_PASSES, Options};
use deltas::{DeltaFlags, IgnoredFlags};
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
#[command(after_help = EXAMPLES, version)]
pub(super) struct Args {
    /// A MIR file, or - for standard input. With --llc, also IR, which is taken to the pass at fault
    #[arg(required_unless_present = "print_delta_passes", value_name = "FILE")]
    file: Option<PathBuf>,
    /// Where the smallest file so far is kept, or - to print the result [default: reduced.mir]
    #[arg(short, long, value_name = "FILE", alias = "o")]
    output: Option<PathBuf>,
    /// Replace the input
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// The input's language
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = ["mir", "ir"])]
    language: Option<String>,
    #[command(flatten)]
    ignored: IgnoredFlags,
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
    #[arg(short, long, value_name = "N", default_value_t = 1, alias = "j")]
    jobs: u32,
    /// Print what the test prints
    #[arg(long)]
    verbose: bool,
    /// Let LLVM's tools symbolize stacks and write crash reports
    #[arg(long)]
    preserve_debug_environment: bool,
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
    fn supervisor<P: Test>(&self, input: &Path, predicate: P, cancel: &Cancel) -> Result<Supervisor<'_, P>> {
        let destination = if self.in_place {
            Destination::in_place(input)?
        } else {
            // The script may be an argument of the program, as in `--test sh --test-arg test.sh`.
            let test = self.test.test.as_deref().into_iter().chain(self.test.test_arg.iter().map(Path::new));
            Destination::new(self.output.as_deref(), input, test)?
        };
        Ok(Supervisor::new(predicate, destination, &self.deltas, cancel))
    }
}

fn with_script(args: &Args, input: &Path, program: &Path, cancel: &Cancel) -> Result {
    if args.language.as_deref() == Some("ir") {
        return Err("a test script can reduce only MIR here; llvm-reduce reduces IR".into());
    }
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
    if args.in_place && hit.ir.is_some() {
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
