//! `mirsmith passes`.

use super::flags::{LlcOptions, PassFlags, TargetFlags};
use super::{Exit, Result, output};
use crate::campaign::FromIr;
use crate::llvm::LlcPasses;
use crate::passes::BUILT_IN;
use crate::subjects::REMAT;

/// List what can be fuzzed: the built-in passes, or those of an llc
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirsmith passes --llc llc-22 -mtriple=riscv64")]
pub(super) struct Args {
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
}

pub(super) fn run(args: Args) -> Result {
    let llcs = args.llc.open_all(&super::cancel_on_interrupt()?)?;
    let mut jobs = args.target.selection(&PassFlags::default(), &args.llc, llcs.first()).jobs()?;
    jobs.sort_by_key(|job| job.arch().name());
    for job in jobs {
        let variant = &job.variants[0];
        let about = match variant.subject.llc() {
            None if job.name == REMAT => "Rematerializes registers and rolls back, under generated operation sequences",
            None => BUILT_IN.iter().find(|pass| pass.name == job.name).map_or("", |pass| pass.summary),
            _ if job.name == LlcPasses::PIPELINE => "every pass at once; a failure is bisected",
            _ if matches!(variant.from_ir, Some(FromIr::Checked)) => "generated IR",
            _ if variant.from_ir.is_some() => "generated IR, carried here by llc's pipeline",
            _ if variant.carry.is_some() => "generated functions, carried here by llc's pipeline",
            _ => "generated functions",
        };
        let also_ir = variant.from_ir.is_none() && job.variants.iter().any(|other| other.from_ir.is_some());
        let others = if also_ir { "; in turns with generated IR" } else { "" };
        output::line(format_args!("{:34} {:7} {about}{others}", job.name, job.arch().name()));
    }
    Ok(Exit::Clean)
}
