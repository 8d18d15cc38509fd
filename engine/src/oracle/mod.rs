//! Subjects, invariants, and the verdict on one function.
//!
//! A subject turns a function into another. The oracles are the same for every subject: the output
//! verifies, and it refines the input. What cannot be known is counted and named, never a finding.

mod case;
mod cause;
mod dialect;
mod differential;
mod judge;
mod panics;
pub(crate) mod remat;
mod rewrite;
mod same_failure;
mod subject;
mod tools;
mod verdict;

pub(crate) use case::Case;
pub(crate) use cause::Cause;
pub(crate) use dialect::{other_release, translate};
pub(crate) use differential::{Agreement, compare_subjects};
pub(crate) use judge::compare_functions;
pub(crate) use same_failure::{Reduced, SameFailure, reduce_failure};
pub(crate) use subject::{Action, Subject};
pub(crate) use tools::Tool;
pub use verdict::Kind;
pub(crate) use verdict::{Failure, Status, Verdict};
