//! `mirsmith verify`.

use std::path::PathBuf;

use super::flags::{PassFlags, TargetFlags};
use super::output::{self, BAD, GOOD, NOTE, counted, styled};
use super::{Exit, Result};
use crate::campaign::CaseFile;
use crate::oracle::other_release;
use crate::verify::{Rules, skips, verify};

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
                let functions = &file.module.functions;
                let skipped: Vec<_> =
                    functions.iter().filter_map(|function| Some((function.name(), skips(function)?))).collect();
                for (name, why) in &skipped {
                    output::line(format_args!("{}: {name}: {}: {why}", file.name, styled(NOTE, "skipped")));
                }
                if skipped.is_empty() {
                    output::line(format_args!(
                        "{}: {} ({})",
                        file.name,
                        styled(GOOD, "ok"),
                        counted(functions.len(), "function")
                    ));
                } else if exit == Exit::Clean {
                    exit = Exit::Inconclusive;
                }
            }
            Ok(_) if exit != Exit::Error => exit = Exit::Finding,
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
    if let Some(foreign) = (!clean).then(|| other_release(&file.text, file.target)).flatten() {
        output::note(format_args!("{}:{foreign}", file.name));
    }
    if !clean && file.flags.triple.is_none() && file.flags.cpu.is_none() {
        let assumed = file.target.llc_flags().join(" ");
        output::note(format_args!("{}: nothing names the target, so it was read with {assumed}", file.name));
    }
    clean
}
