//! `mirsmith gen`.

use super::flags::{self, LlcOptions, PassFlags, TargetFlags};
use super::{Exit, Result, output};
use crate::campaign::{self, Source, header};
use crate::generate::Shape;
use crate::mir::text::print_function;

const FUNCTIONS_AT_A_TIME: u64 = 256;

/// Print the functions that `fuzz` starts from for the same pass, processor and seed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirsmith gen -run-pass=si-i1-copies -mcpu=gfx1030 --seed 7 --count 10 > cases.mir")]
pub(super) struct Args {
    /// Chooses the functions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many functions
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// `pipeline`: what earlier passes can emit. `edge`: also what only the verifier allows
    #[arg(long, default_value_t, value_parser = flags::shape)]
    shape: Shape,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
}

pub(super) fn run(args: Args) -> Result {
    let llcs = args.llc.open_all(&super::cancel_on_interrupt()?)?;
    let selection = args.target.selection(&args.passes, &args.llc, llcs.first());
    // With an llc, the functions are carried to a later pass as in a campaign.
    let job = if llcs.is_empty()
        || (selection.passes().is_none() && !selection.choice.flags.invocation().uses_global_isel())
    {
        selection.generator_job()?
    } else {
        selection.jobs()?.remove(0)
    };
    let variant = &job.variants[0];
    args.target.note_doubts(variant.target);
    if llcs.is_empty() && campaign::built_in(&job.name).is_err() {
        output::note(format_args!(
            "`{}` is not built in, so these are SSA functions; --llc carries them to a later pass",
            job.name
        ));
    }
    let source = Source { seed: args.seed, shape: args.shape, vlen: 128, seeds: [].into(), programs: [].into() };
    if variant.from_ir.is_some() {
        return output::data(source.program(&job, variant, 0..args.count).text()).map(|()| Exit::Clean);
    }
    let mut is_first = true;
    for start in (0..args.count).step_by(FUNCTIONS_AT_A_TIME as usize) {
        let mut text = String::new();
        for case in
            source.inputs(&job, variant, start..args.count.min(start.saturating_add(FUNCTIONS_AT_A_TIME)))?.cases
        {
            match &case.script {
                _ if std::mem::take(&mut is_first) => text += &header(&variant.subject, &case),
                Some(script) => text += &script.to_string(),
                None => {}
            }
            print_function(&case.function, &mut text);
        }
        output::data(&text)?;
    }
    Ok(Exit::Clean)
}
