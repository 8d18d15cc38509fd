//! Campaigns: workers, findings on disk, triage and reports.
//!
//! Work comes in numbered pieces whose results are taken in order, whichever worker ends first. So
//! the same seed and count give the same findings on any number of cores.

mod assurance;
mod attention;
mod buckets;
mod case_file;
mod companions;
mod counts;
mod engine;
mod file_command;
mod file_run;
mod finding;
mod folder;
mod format1;
mod fuzz;
mod fuzz_target;
mod hangs;
mod harm;
mod hits;
mod inputs;
mod investigate;
mod ir_reproducer;
mod junit;
mod known;
mod mutants;
mod plan;
mod programs;
mod provenance;
mod reach;
mod replay;
mod report;
mod schedule;
mod seeds;
mod source_file;
mod stages;
mod submission;
mod summary;
mod targets;
mod units;

use std::path::PathBuf;

pub(crate) use assurance::{FOR_CAMPAIGNS, FOR_FILES};
pub(crate) use case_file::{CaseFile, States};
pub(crate) use counts::{Counts, PassCounts, RunLines, by_count};
pub(crate) use engine::{Observer, Progress, Results, Setup};
pub(crate) use file_command::{Other, Report};
pub(crate) use file_run::{FileRun, Purpose};
pub(crate) use finding::{Finding, Recurrence, header};
pub(crate) use folder::{Folder, input_files, stored_findings};
pub(crate) use fuzz::Campaign;
#[cfg(feature = "fuzzing")]
pub use fuzz_target::FuzzTarget;
pub(crate) use harm::{Harm, ranked};
pub(crate) use hits::Hit;
pub(crate) use inputs::Source;
pub(crate) use investigate::Investigator;
pub(crate) use ir_reproducer::IrReproducer;
pub(crate) use junit::junit;
pub(crate) use known::Known;
pub(crate) use plan::{FromIr, Job, Selection, built_in};
pub(crate) use reach::{Unreached, reach};
pub(crate) use report::body;
pub(crate) use schedule::Shard;
pub(crate) use seeds::Seeds;
pub(crate) use summary::{Category, Summary};
pub(crate) use targets::TargetChoice;
pub(crate) use units::Loader;

use crate::llvm::LlcError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CampaignError {
    #[error(transparent)]
    Llc(#[from] LlcError),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: std::io::Error },
    #[error("{error}\nThis finding could not be stored:\n{reproducer}")]
    Unsaved { error: Box<CampaignError>, reproducer: String },
    #[error("cannot read {}: {why}", path.display())]
    Read { path: PathBuf, why: String },
    #[error("{} already holds results; name another folder with --out (and pass this one to --known, to see only what is new)", .0.display())]
    Occupied(PathBuf),
}
