//! The verdict on one function, and its cause.
//!
//! A [`Pass`] turns a function into another. The oracles are the same for every pass: the output
//! verifies, and it refines the input. What cannot be known is counted and named, never a finding.

mod case;
mod cause;
mod dialect;
mod differential;
mod first_wrong;
pub(crate) mod judge;
mod panics;
mod pass;
mod pool;
pub(crate) mod remat;
mod rewrite;
mod rule;
mod same_failure;
mod verdict;

pub(crate) use case::Case;
pub(crate) use cause::Cause;
pub(crate) use dialect::{make_rereadable, other_release, translate};
pub(crate) use differential::Agreement;
pub(crate) use first_wrong::FirstWrong;
pub(crate) use judge::compare_functions;
pub(crate) use panics::guarded;
pub(crate) use pass::{InProcess, Pass, Visit, one_by_one};
pub(crate) use pool::pooled;
pub(crate) use rewrite::{Aspect, Excerpt, excerpt};
pub use rule::Kind;
pub(crate) use rule::{Named, Rule};
pub(crate) use same_failure::{Reduced, SameFailure, reduce_failure, reduce_failure_if};
pub(crate) use verdict::{Caveat, Failure, Reason, Status, Verdict};
