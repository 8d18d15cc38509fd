//! Campaigns: workers, findings on disk, triage and reports.
//!
//! Work comes in numbered pieces whose results are taken in order, whichever worker ends first. So
//! the same seed and count give the same findings on any number of cores.

mod bisect;
mod buckets;
mod case_file;
mod engine;
mod finding;
mod folder;
mod fuzz;
mod fuzz_target;
mod hangs;
mod inputs;
mod investigate;
mod junit;
mod lit;
mod plan;
mod replay;
mod report;
mod schedule;
mod seeds;
mod summary;
mod triage;

use std::path::PathBuf;

pub(crate) use case_file::{CaseFile, States, passes};
pub(crate) use engine::{Observer, Progress, Setup};
pub(crate) use finding::{Finding, Recurrence, header};
pub(crate) use folder::{Folder, mir_files, stored_findings};
pub(crate) use fuzz::Campaign;
#[cfg(feature = "fuzzing")]
pub use fuzz_target::FuzzTarget;
pub(crate) use inputs::Source;
pub(crate) use investigate::Investigator;
pub(crate) use junit::junit;
pub(crate) use plan::{Job, Selection, TargetChoice, accepted, built_in};
pub(crate) use report::body;
pub(crate) use schedule::Shard;
pub(crate) use seeds::Seed;
pub(crate) use summary::{Counts, Summary};
pub(crate) use triage::Triage;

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
