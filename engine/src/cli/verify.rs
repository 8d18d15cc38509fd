//! `mirsmith verify`.

use std::path::PathBuf;

use super::flags::{PassFlags, TargetFlags};
use super::output::{self, BAD, GOOD, counted, styled};
use super::{Exit, Result};
use crate::campaign::CaseFile;
use crate::verify::{Rules, verify};

/// Check that functions are well formed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirsmith verify --strict test.mir")]
pub(super) struct Args {
    /// MIR files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Add the rules that LLVM's verifier misses
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub(super) fn run(args: Args) -> Result {
    let mut exit = Exit::Clean;
    for path in &args.files {
        match args.target.read(path, &PassFlags::default(), None) {
            Ok(file) if report(&file, if args.strict { Rules::Strict } else { Rules::Llvm }) => {
                output::line(format_args!(
                    "{}: {} ({})",
                    file.name,
                    styled(GOOD, "ok"),
                    counted(file.module.functions.len(), "function")
                ));
            }
            Ok(_) if exit == Exit::Clean => exit = Exit::Finding,
            Ok(_) => {}
            Err(error) => {
                output::error(error);
                exit = Exit::Error;
            }
        }
    }
    Ok(exit)
}

/// Prints each violation, and says whether there was none.
pub(super) fn report(file: &CaseFile, rules: Rules) -> bool {
    let mut clean = true;
    for function in &file.module.functions {
        for violation in verify(function, rules) {
            output::status(format_args!(
                "{}: {}: {} {}",
                file.name,
                function.name(),
                styled(BAD, "error:"),
                violation.describe(function)
            ));
            clean = false;
        }
    }
    if !clean && file.flags.triple.is_none() && file.flags.cpu.is_none() {
        let assumed = file.target.llc_flags().join(" ");
        output::note(format_args!("{}: nothing names the target, so it was read with {assumed}", file.name));
    }
    clean
}
