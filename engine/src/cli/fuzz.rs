//! `mirsmith fuzz`.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::flags::{self, LlcOptions, PassFlags, TargetFlags, note_nearest_tables};
use super::results::ResultFlags;
use super::{Result, check, output};
use crate::campaign::{self, Campaign, Job, Shard, Source};
use crate::generate::Shape;
use crate::interp::Settings;
use crate::llvm::Llc;
use crate::oracle::Case;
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
    jobs.iter().for_each(|job| note_nearest_tables(job.variants[0].target));

    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(0) >> 32);
    let source = Source { seed, shape: args.shape, vlen: args.vlen, seeds: read_seeds(&args, llcs.first())?.into() };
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
    args.results.report(&setup, |observer| campaign.run(&setup, observer))
}

/// The functions that verify. A test suite has many files for other backends, so those are only counted.
fn read_seeds(args: &Args, llc: Option<&Arc<Llc>>) -> Result<Vec<Case>> {
    let mut seeds = Vec::new();
    for folder in &args.seeds {
        let files = campaign::mir_files(folder)?;
        let before = seeds.len();
        let read = |path: &Path| {
            campaign::CaseFile::read(path, &Default::default(), args.target.llvm(llc))
                .and_then(|file| file.cases(Settings::default()))
        };
        let (mut skipped, mut first_error) = (0, None);
        for path in &files {
            match read(path) {
                Ok(cases) => seeds
                    .extend(cases.into_iter().filter(|case| verify::verify(&case.function, Rules::Llvm).is_empty())),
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
        if seeds.len() == before {
            return Err(format!("{}: no .mir file there has a function that verifies", folder.display()).into());
        }
    }
    Ok(seeds)
}
