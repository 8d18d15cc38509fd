//! Makes a finding fit to send to LLVM: the fewest flags, a telling name, lit tests, and the text of an issue.

mod flags;
mod from_ir;
mod from_mir;
mod issue;
mod lit_test;
mod name;

pub(super) use from_ir::prepare_ir;
pub(super) use from_mir::{mir_test, tidy_mir};
pub(super) use issue::{issue, title};
