//! Flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Result, output};
use crate::campaign::{CaseFile, Loader, Other, Selection, States, TargetChoice};
use crate::generate::Shape;
use crate::llvm::{Cancel, Cut, Llc, LlcFlags, LlcLimits, Stage};
use crate::target::{DEFAULT_LLVM, Release, Target};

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
    /// RISC-V's ABI, such as lp64d
    #[arg(long, value_name = "ABI")]
    target_abi: Option<String>,
    /// The LLVM release whose MIR to read and write when there is no --llc [default: 22]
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
    /// Start llc's pipeline before this pass, such as machine-cse or machine-cse,1
    #[arg(long, value_name = "PASS")]
    start_before: Option<String>,
    /// Start it after this pass
    #[arg(long, value_name = "PASS", conflicts_with = "start_before")]
    start_after: Option<String>,
    /// Stop it before this pass
    #[arg(long, value_name = "PASS", conflicts_with_all = ["run_pass", "passes"])]
    stop_before: Option<String>,
    /// Stop it after this pass
    #[arg(long, value_name = "PASS", conflicts_with_all = ["run_pass", "passes", "stop_before"])]
    stop_after: Option<String>,
}

fn cut(before: &Option<String>, after: &Option<String>) -> Option<Cut> {
    let stage = |text: &Option<String>| text.as_deref().map(Stage::parse);
    stage(before).map(Cut::Before).or(stage(after).map(Cut::After))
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
            abi: self.target_abi.clone(),
            start: cut(&passes.start_before, &passes.start_after),
            stop: cut(&passes.stop_before, &passes.stop_after),
            options: Vec::new(),
        }
    }

    /// The release that the user asked for, if any.
    pub fn release(&self, llc: Option<&Arc<Llc>>) -> Option<Release> {
        llc.map(|llc| llc.release()).or(self.llvm.map(Release::from))
    }

    pub fn loader(
        &self,
        passes: &PassFlags,
        options: &LlcOptions,
        llc: Option<&Arc<Llc>>,
        states: &StateFlags,
    ) -> Loader {
        let flags = LlcFlags { options: options.options(), ..self.with(passes) };
        Loader { flags, release: self.release(llc), llc: llc.cloned(), states: states.states() }
    }

    pub fn read(&self, path: &Path, passes: &PassFlags, llc: Option<&Arc<Llc>>) -> Result<CaseFile> {
        let file = CaseFile::read(path, &self.with(passes), self.release(llc))?;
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
        let misfits = crate::isa::misfits(target);
        if let Some(first) = misfits.first() {
            note_once(format!(
                "{} opcodes, such as {first}, have other operands in this LLVM than mirsmith knows, so they are not modelled",
                misfits.len()
            ));
        }
        let features =
            self.mattr.iter().flat_map(|list| list.split(',')).map(|word| word.trim_start_matches(['+', '-']));
        for feature in features.filter(|feature| !feature.is_empty() && !target.knows_feature(feature)) {
            note_once(format!("{arch} has no feature `{feature}` in LLVM {used}, so it is ignored"));
        }
    }

    pub fn selection(&self, passes: &PassFlags, options: &LlcOptions, llc: Option<&Arc<Llc>>) -> Selection {
        let flags = LlcFlags { options: options.options(), ..self.with(passes) };
        let release = self.release(llc).unwrap_or(DEFAULT_LLVM.into());
        Selection { choice: TargetChoice { flags, release }, llc: llc.cloned() }
    }
}

pub(super) fn note_once(text: String) {
    static NOTED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut noted = NOTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !noted.contains(&text) {
        output::note(&text);
        noted.push(text);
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
    /// A flag for llc. Any flag that mirsmith does not have is one, such as -O0; give its value after `=`
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    llc_flag: Vec<String>,
}

impl LlcOptions {
    pub fn open(&self, program: &Path, cancel: &Cancel) -> Result<Arc<Llc>> {
        let limits = LlcLimits { time: self.llc_timeout, memory: u64::from(self.llc_memory) << 20 };
        let mut llc = Llc::open(program, limits, cancel)?;
        llc.choose_tables(&mut note_once);
        Ok(Arc::new(llc))
    }

    /// The value of `--against`.
    pub fn open_other(&self, name: &Path, cancel: &Cancel) -> Result<Other> {
        Ok(if matches!(name.to_str(), Some("built-in" | "builtin")) {
            Other::BuiltIn
        } else {
            Other::Llc(self.open(name, cancel)?)
        })
    }

    /// The flags for llc, without those that only choose its output.
    pub fn options(&self) -> Vec<String> {
        LlcFlags::from_words(self.llc_flag.iter().map(String::as_str)).options
    }

    pub fn programs(&self) -> &[PathBuf] {
        &self.llc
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

pub(super) fn percent(text: &str) -> std::result::Result<f64, String> {
    let number = text.trim_end_matches('%').parse::<f64>().ok().filter(|number| (0.0..=100.0).contains(number));
    number.ok_or_else(|| "expected a number from 0 to 100".into())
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
