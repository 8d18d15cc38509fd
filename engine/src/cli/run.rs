//! `mirsmith run`.

use std::path::PathBuf;

use super::flags::{PassFlags, StateFlags, TargetFlags};
use super::output::{self, NOTE, styled};
use super::{Exit, Result, show};
use crate::interp;

/// Run functions in the interpreter, and print what they observably do
#[derive(clap::Args)]
#[command(
    after_help = "Each function is shown from one start state: the first in which it does something defined.\n\nExample:\n  mirsmith run --trace --seed 3 test.mir"
)]
pub(super) struct Args {
    /// A MIR file, or - for standard input
    file: PathBuf,
    /// Print each instruction with its results
    #[arg(long)]
    trace: bool,
    /// Run only the function of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    states: StateFlags,
}

pub(super) fn run(args: Args) -> Result {
    let file = args.target.read(&args.file, &PassFlags::default(), None)?;
    let chosen = file
        .module
        .functions
        .iter()
        .filter(|function| args.function.as_ref().is_none_or(|name| name == function.name()));
    let mut finished = None;
    for function in chosen {
        let transcript = interp::run(function, &file.settings(function, args.states.states()), args.trace);
        output::line(format_args!("{}:\n  start state:", function.name()));
        show::start_state(&transcript.start);
        let indented = |text: &String| output::line(format_args!("    {}", text.replace('\n', "\n    ")));
        if args.trace {
            output::line("  trace:");
            transcript.trace.iter().for_each(indented);
        }
        *finished.get_or_insert(true) &= transcript.outcome.is_ok() && transcript.uninterpreted.is_none();
        match transcript.outcome {
            Ok(observed) => {
                output::line("  observed (? is an undefined digit):");
                observed.iter().for_each(indented);
                if let Some(opcode) = transcript.uninterpreted {
                    let note = styled(NOTE, "inconclusive");
                    output::line(format_args!("  {note}: not modelled, so its results are made up: {opcode}"));
                }
            }
            Err(stop) => output::line(format_args!("  {}: {stop}", styled(NOTE, "inconclusive"))),
        }
    }
    let finished = finished
        .ok_or_else(|| format!("{}: no function is named `{}`", file.name, args.function.unwrap_or_default()))?;
    Ok(Exit::of(false, finished))
}
