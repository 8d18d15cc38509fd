//! The `mirsmith` binary, used as a user would.

#![cfg(feature = "cli")]

mod campaigns;
mod corpus;
mod files;
mod misbehaving_llc;
mod nightly;
mod sandbox;
mod stages;
mod terminal;
mod triage;
