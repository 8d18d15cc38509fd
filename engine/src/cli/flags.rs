//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Result, output};
use crate::campaign::{self, CaseFile, Job, Selection, States, TargetChoice};
use crate::generate::Shape;
use crate::llvm::{Cancel, Llc, LlcLimits};
use crate::mir::text::LlcFlags;
use crate::target::{DEFAULT_LLVM, Target};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Target")]
pub(super) struct TargetFlags {
    /// amdgcn-amd-amdhsa, riscv64, ... [default: from the file or the pass's name]
    #[arg(long, value_name = "TRIPLE", alias = "march")]
    mtriple: Option<String>,
    /// The processor, such as gfx90a
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features, such as +v,+m
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The LLVM release whose dialect to use when there is no --llc [default: 22]
    #[arg(long, value_name = "N")]
    llvm: Option<u32>,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Passes")]
pub(super) struct PassFlags {
    /// A pass, or a sequence such as a,b
    #[arg(long, value_name = "PASSES")]
    run_pass: Vec<String>,
    /// The same in the new pass manager's syntax
    #[arg(long, value_name = "PIPELINE", conflicts_with = "run_pass")]
    passes: Option<String>,
}

fn joined(values: &[String]) -> Option<String> {
    (!values.is_empty()).then(|| values.join(","))
}

impl TargetFlags {
    pub fn with(&self, passes: &PassFlags) -> LlcFlags {
        LlcFlags {
            triple: self.mtriple.clone(),
            cpu: self.mcpu.clone(),
            attrs: joined(&self.mattr),
            run_pass: joined(&passes.run_pass),
            passes: passes.passes.clone(),
            ..LlcFlags::default()
        }
    }

    /// The dialect that the user asked for, if any.
    pub fn llvm(&self, llc: Option<&Arc<Llc>>) -> Option<u32> {
        llc.map(|llc| llc.major()).or(self.llvm)
    }

    pub fn read(&self, path: &Path, passes: &PassFlags, llc: Option<&Arc<Llc>>) -> Result<CaseFile> {
        let file = CaseFile::read(path, &self.with(passes), self.llvm(llc))?;
        self.note_doubts(file.target);
        Ok(file)
    }

    /// Says if the tables are another release's, or lack a feature of `-mattr`.
    pub fn note_doubts(&self, target: Target) {
        let (arch, wanted, used) = (target.arch().name(), target.llvm(), target.tables_llvm());
        if wanted != used {
            note_once(format!(
                "there are no {arch} tables for LLVM {wanted}, so those of LLVM {used} are used; `mirsmith target import` builds exact ones"
            ));
        }
        let features =
            self.mattr.iter().flat_map(|list| list.split(',')).map(|word| word.trim_start_matches(['+', '-']));
        for feature in features.filter(|feature| !feature.is_empty() && !target.knows_feature(feature)) {
            note_once(format!("{arch} has no feature `{feature}` in LLVM {used}, so it is ignored"));
        }
    }

    pub fn selection(&self, passes: &PassFlags, llc: Option<&Arc<Llc>>) -> Selection {
        let flags = self.with(passes);
        let llvm = self.llvm(llc).unwrap_or(DEFAULT_LLVM);
        Selection {
            passes: campaign::passes(&flags),
            llc: llc.cloned(),
            targets: TargetChoice { triple: flags.triple, cpu: flags.cpu, attrs: flags.attrs, llvm },
        }
    }
}

fn note_once(text: String) {
    static NOTED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut noted = NOTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !noted.contains(&text) {
        output::note(&text);
        noted.push(text);
    }
}

pub(super) fn note_unknown_stage(job: &Job) {
    if job.phase.is_none() {
        note_once(format!(
            "`{}` is not in llc's pipeline for {}, so it gets SSA functions. If it is meant for a later stage, its findings are false",
            job.aim,
            job.arch().name()
        ));
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "llc")]
pub(super) struct LlcOptions {
    /// Test this llc instead of the built-in passes. Findings are also tried on each further one
    #[arg(long, value_name = "PATH")]
    llc: Vec<PathBuf>,
    /// How long llc may take on one function
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    llc_timeout: Duration,
    /// How much memory one llc process may use
    #[arg(long, value_name = "MIB", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    llc_memory: u32,
}

impl LlcOptions {
    pub fn open(&self, program: &Path, cancel: &Cancel) -> Result<Arc<Llc>> {
        Ok(Arc::new(Llc::open(
            program,
            LlcLimits { time: self.llc_timeout, memory: u64::from(self.llc_memory) << 20 },
            cancel,
        )?))
    }

    /// The llc under test, if any, then the further ones.
    pub fn open_all(&self, cancel: &Cancel) -> Result<Vec<Arc<Llc>>> {
        self.llc.iter().map(|program| self.open(program, cancel)).collect()
    }
}

/// A number with `ms`, `s`, `m` or `h`. A bare number is seconds.
pub(super) fn duration(text: &str) -> std::result::Result<Duration, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let seconds = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(units.iter().find(|known| known.0 == unit))
        .map(|(number, unit)| number * unit.1);
    let duration =
        seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| "expected a time such as 60s, 5m or 2h".into())
}

pub(super) fn vlen(text: &str) -> std::result::Result<u32, String> {
    let bits = text.parse::<u32>().ok().filter(States::is_vlen);
    bits.ok_or_else(|| "expected a power of two from 128 to 4096".into())
}

pub(super) fn shape(text: &str) -> std::result::Result<Shape, String> {
    [Shape::Pipeline, Shape::Edge]
        .into_iter()
        .find(|shape| shape.to_string() == text)
        .ok_or_else(|| "expected `pipeline` or `edge`".into())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Start states")]
pub(super) struct StateFlags {
    /// Chooses the start states [default: from the file, else 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many start states to compare on
    #[arg(long, value_name = "N", default_value_t = States::DEFAULT_COUNT, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    states: u32,
    /// RISC-V's vector length in bits [default: from the file, else 128]
    #[arg(long, value_name = "BITS", value_parser = vlen)]
    vlen: Option<u32>,
}

impl StateFlags {
    pub fn states(&self) -> States {
        States { seed: self.seed, count: Some(self.states), vlen: self.vlen }
    }
}
