//! `mirsmith opt`.

use std::path::{Path, PathBuf};

use super::flags::{PassFlags, TargetFlags};
use super::{Exit, Result, output, verify};
use crate::files;
use crate::interp::Settings;
use crate::passes::Pipeline;
use crate::verify::Rules;

/// Run built-in passes and print the MIR. -run-pass=none only reads and prints
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  mirsmith opt -mtriple=riscv64 -mattr=+v -run-pass=riscv-fold-masks in.mir -o out.mir"
)]
pub(super) struct Args {
    /// A MIR file, or - for standard input
    file: PathBuf,
    /// Where to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Verify the result
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Accepted for llc's sake: nothing is printed that was not read
    #[arg(long, hide = true)]
    simplify_mir: bool,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
}

pub(super) fn run(args: Args) -> Result {
    let mut file = args.target.read(&args.file, &args.passes, None)?;
    let subject = file.subject(None)?;
    let pipeline = Pipeline::parse(&subject.name()).ok();
    let only_prints = pipeline.as_ref().is_some_and(|pipeline| pipeline.arch().is_none());
    if !only_prints && !verify::report(&file, Rules::Llvm) {
        return Ok(Exit::Finding);
    }
    let name = file.name.clone();
    if let Some(pipeline) = &pipeline {
        for function in &mut file.module.functions {
            pipeline.run(function).map_err(|error| format!("{name}: {}: {error}", function.name()))?;
        }
    } else {
        let cases = file.cases(Settings::default())?;
        for (function, verdict) in file.module.functions.iter_mut().zip(subject.check(&cases)?) {
            verdict.rewritten.into_iter().for_each(|rewritten| *function = *rewritten);
        }
    }
    if args.verify_machineinstrs && !verify::report(&file, Rules::Llvm) {
        return Ok(Exit::Finding);
    }
    let text = file.module.to_string();
    if args.output == Path::new("-") {
        output::data(&text)?;
    } else {
        files::write(&args.output, text).map_err(|error| format!("cannot write {}: {error}", args.output.display()))?;
    }
    Ok(Exit::Clean)
}
