//! `mirsmith fuzz`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::flags::{self, LlcOptions, PassFlags, TargetFlags};
use super::results::ResultFlags;
use super::{Result, check, output};
use crate::campaign::{self, Campaign, Job, Seed, Shard, Source};
use crate::generate::Shape;
use crate::interp::Settings;
use crate::llvm::Llc;
use crate::verify::{self, Rules};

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
    /// Also mutate the functions of the .mir files under this folder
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
    let cancel = super::cancel_on_interrupt()?;
    let llcs = args.llc.open_all(&cancel)?;
    let selection = args.target.selection(&args.passes, llcs.first());
    let mut jobs = selection.jobs()?;
    let mut against = Vec::new();
    if let Some(other) = &args.against {
        let other = check::Other::open(other, &args.llc, &cancel)?;
        let counterpart =
            |job: &Job| other.counterpart(&job.variants[0].subject, job.variants[0].target).map(|pair| pair.0);
        if selection.passes.is_none() {
            jobs.retain(|job| counterpart(job).is_ok());
        }
        against = jobs.iter().map(|job| counterpart(job).map(Some)).collect::<Result<_>>()?;
    }
    if jobs.is_empty() {
        return Err("the two subjects have no pass in common".into());
    }
    for job in &jobs {
        args.target.note_doubts(job.variants[0].target);
        flags::note_unknown_stage(job);
    }

    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 32);
    let seeds = read_seeds(&args, &jobs, llcs.first())?.into();
    let source = Source { seed, shape: args.shape, vlen: args.vlen, seeds };
    let default_time = Duration::from_secs(if llcs.is_empty() { 10 } else { 60 });
    let time = args.time.or(args.count.is_none().then_some(default_time));
    let setup = args.results.setup(&args.llc, &llcs, &cancel)?;
    let subject = llcs.first().map_or("built in".into(), |llc| format!("{}, LLVM {}", llc.name(), llc.version()));
    let passes = if jobs.iter().all(|job| job.name == jobs[0].name) {
        jobs[0].name.clone()
    } else {
        format!("{} passes", jobs.len())
    };
    output::status(format_args!(
        "fuzzing {passes} ({subject}) with --seed {seed}, into {}",
        setup.folder.path().display()
    ));

    let campaign =
        Campaign { jobs, source, count: args.count, time, shard: args.shard.unwrap_or(Shard::WHOLE), against };
    args.results.report(&setup, |observer| {
        let summary = campaign.run(&setup, observer)?;
        let missed = campaign.jobs.len().saturating_sub(summary.passes.len());
        if missed > 0 && args.shard.is_none() {
            output::note(format_args!(
                "the campaign ended before it reached {missed} of {} passes",
                campaign.jobs.len()
            ));
        }
        Ok(summary)
    })
}

/// The functions that verify and suit a job. A test suite has many files for other backends, so those are only counted.
fn read_seeds(args: &Args, jobs: &[Job], llc: Option<&Arc<Llc>>) -> Result<Vec<Seed>> {
    let mut seeds = Vec::new();
    for folder in &args.seeds {
        let files = campaign::mir_files(folder)?;
        let (before, mut functions) = (seeds.len(), 0);
        let read = |path: &Path| {
            let file = campaign::CaseFile::read(path, &Default::default(), args.target.llvm(llc))?;
            let passes = campaign::passes(&file.flags).map(|passes| passes.name().to_owned());
            let seed = move |case| Seed { case, passes: passes.clone() };
            file.cases(Settings::default()).map(|cases| cases.into_iter().map(seed))
        };
        let is_usable = |seed: &Seed| {
            jobs.iter().any(|job| seed.suits(job)) && verify::verify(&seed.case.function, Rules::Llvm).is_empty()
        };
        let (mut skipped, mut first_error) = (0, None);
        for path in &files {
            match read(path) {
                Ok(found) => seeds.extend(found.inspect(|_| functions += 1).filter(is_usable)),
                Err(error) => (skipped, first_error) = (skipped + 1, first_error.or(Some(error))),
            }
        }
        if let Some(error) = first_error {
            output::note(format_args!(
                "{skipped} of {} under {} cannot be read, such as {error}",
                output::counted(files.len(), "file"),
                folder.display()
            ));
        }
        let (used, folder) = (seeds.len() - before, folder.display());
        if used == 0 {
            return Err(
                format!("{folder}: no function there verifies and suits the target and the stage of the pass").into()
            );
        }
        output::status(format_args!("{used} of {} under {folder} are seeds", output::counted(functions, "function")));
    }
    Ok(seeds)
}
