//! `mirsmith fuzz`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::Duration;

use super::Result;
use super::flags::{self, LlcOptions, PassFlags, TargetFlags};
use super::output::{self, counted};
use super::results::{Command, ResultFlags, Task};
use crate::campaign::{Campaign, FromIr, Job, Loader, Seeds, Shard, Source};
use crate::generate::Shape;
use crate::subjects::counterpart;

const EXAMPLES: &str = "\
Examples:
  mirsmith fuzz
  mirsmith fuzz --llc llc-22 -run-pass=riscv-vector-peephole --time 60s
  mirsmith fuzz --llc build/bin/llc --baseline llc-22 -run-pass=si-fold-operands -mcpu=gfx90a
  mirsmith fuzz --llc llc-22 --time 2h --seed 7 --shard 1/4 --known last-night --out tonight";

/// Generate functions, run passes on them, and reduce each distinct failure
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Stop generating after this time [default: 10s built in, 60s with --llc]
    #[arg(long, value_name = "TIME", value_parser = flags::duration)]
    time: Option<Duration>,
    /// Stop after this many functions, divided among the passes and the shards
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// The same seed and count give the same findings [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// `pipeline`: what earlier passes can emit. `edge`: also what only the verifier allows
    #[arg(long, default_value_t, value_parser = flags::shape)]
    shape: Shape,
    /// RISC-V's vector length in bits
    #[arg(long, value_name = "BITS", default_value_t = 128, value_parser = flags::vlen)]
    vlen: u32,
    /// Also mutate the functions of the .mir and .ll files under this folder
    #[arg(long, value_name = "DIR")]
    seeds: Vec<PathBuf>,
    /// Compare the outputs with those of `built-in` or of another llc
    #[arg(long, value_name = "SUBJECT")]
    against: Option<PathBuf>,
    /// Run only this part of the campaign. All parts need the same --seed
    #[arg(long, value_name = "I/N", requires = "seed")]
    shard: Option<Shard>,
    #[command(flatten)]
    passes: PassFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    llc: LlcOptions,
    #[command(flatten)]
    results: ResultFlags,
}

pub(super) fn run(args: Args) -> Result {
    args.results.begin(&args.seeds, &args.llc)?;
    let cancel = super::cancel_on_interrupt()?;
    let llcs = args.llc.open_all(&cancel)?;
    let selection = args.target.selection(&args.passes, &args.llc, llcs.first());
    let mut jobs = selection.jobs()?;
    let mut against = Vec::new();
    if let Some(other) = &args.against {
        let other = args.llc.open_other(other, &cancel)?;
        let counterpart = |job: &Job| -> Result<_> {
            if matches!(job.variants[0].from_ir, Some(FromIr::Checked)) {
                return Err(format!(
                    "--against compares passes on MIR, and {} starts from IR; use --baseline",
                    job.name
                )
                .into());
            }
            let (subject, target) = (other.counterpart(&job.variants[0].subject)?, job.variants[0].target);
            subject.accepts(subject.llc().map_or(Ok(target), |llc| counterpart(target, llc))?)?;
            Ok(subject)
        };
        if selection.passes().is_none() {
            jobs.retain(|job| counterpart(job).is_ok());
        }
        against = jobs.iter().map(|job| counterpart(job).map(Some)).collect::<Result<_>>()?;
    }
    if jobs.is_empty() {
        return Err("the two subjects have no pass in common".into());
    }

    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 32);
    let loader = Loader { release: args.target.release(llcs.first()), llc: llcs.first().cloned(), ..Loader::default() };
    let seeds = args.seeds.iter().map(|folder| read_seeds(folder, &loader, &jobs)).collect::<Result<Vec<_>>>()?;
    let (seeds, programs): (Vec<_>, Vec<_>) = seeds.into_iter().map(|seeds| (seeds.usable, seeds.programs)).unzip();
    let (seeds, programs) = (seeds.into_iter().flatten().collect(), programs.into_iter().flatten().collect());
    let source = Source { seed, shape: args.shape, vlen: args.vlen, seeds, programs };
    let default_time = Duration::from_secs(if llcs.is_empty() { 10 } else { 60 });
    let time = args.time.or(args.count.is_none().then_some(default_time));
    let task = Task { command: Command::Fuzz, target: &args.target, flags: selection.choice.flags.clone() };
    let setup = args.results.setup(&task, &args.llc, &llcs, &cancel)?;
    let subject = llcs.first().map_or("built in".into(), |llc| format!("{}, LLVM {}", llc.name(), llc.version()));
    let passes = if jobs.iter().all(|job| job.name == jobs[0].name) {
        jobs[0].name.clone()
    } else {
        format!("{} passes", jobs.len())
    };
    for folder in setup.folder.iter() {
        output::status(format_args!(
            "fuzzing {passes} ({subject}) with --seed {seed}, into {}",
            folder.path().display()
        ));
    }

    let (count, shard, min_compared) = (args.count, args.shard, args.results.min_compared);
    let campaign = Campaign { jobs, source, count, time, shard, min_compared, against };
    args.results.report(&task, &setup, |observer| {
        let results = campaign.run(&setup, observer)?;
        let (missed, all) = (campaign.jobs.len().saturating_sub(results.summary.passes.len()), campaign.jobs.len());
        if missed > 0 && args.shard.is_none() {
            output::note(format_args!("the campaign ended before it reached {missed} of {all} passes"));
        }
        Ok(results)
    })
}

fn read_seeds(folder: &std::path::Path, loader: &Loader, jobs: &[Job]) -> Result<Seeds> {
    let seeds = Seeds::read(folder, loader, jobs)?;
    let folder = folder.display();
    if let Some(error) = seeds.errors.first() {
        let (unread, files) = (seeds.errors.len(), counted(seeds.files, "file"));
        output::note(format_args!("{unread} of {files} under {folder} cannot be read, such as {error}"));
    }
    if seeds.usable_functions() == 0 {
        return Err(
            format!("{folder}: no function there verifies and suits the target and the stage of the pass").into()
        );
    }
    output::status(format_args!(
        "{} of {} under {folder} are seeds",
        seeds.usable_functions(),
        counted(seeds.functions, "function")
    ));
    Ok(seeds)
}
