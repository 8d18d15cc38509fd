//! The `mirsmith` binary, used as a user would.

#![cfg(feature = "cli")]

mod bug_list;
mod campaigns;
mod corpus;
mod files;
mod hiding;
mod lifting;
mod lit;
mod misbehaving_llc;
mod nightly;
mod programs;
mod releases;
mod right_code;
mod sandbox;
mod selection;
mod stages;
mod submission;
mod terminal;
mod triage;
mod verdicts;
