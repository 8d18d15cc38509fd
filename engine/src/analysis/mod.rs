//! Analyses of one function.
//!
//! Each is a value computed from the function, and each compares equal to a fresh computation for
//! as long as it is valid. None needs the function to verify. Debug instructions count for nothing.

mod cfg;
mod def_use;
mod dominators;
mod flags;
mod graph;
mod groups;
mod intervals;
mod liveness;
mod loops;
mod reaching;
#[cfg(test)]
mod tests;

pub(crate) use cfg::Cfg;
pub(crate) use def_use::{DefUse, Site};
pub(crate) use dominators::{Dominators, PostDominators};
pub(crate) use flags::recompute_kill_and_dead_flags;
pub(crate) use intervals::{LiveIntervals, Slot, operand_lanes, operands_naming, value_written};
pub(crate) use liveness::Liveness;
pub(crate) use loops::{Loop, Loops};
pub(crate) use reaching::{Value, physical_value_before, values_on_entry, writes_physical};
