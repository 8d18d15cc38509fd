//! Makes a module smaller while a predicate still holds.
//!
//! A delta pass (`deltas`) lists the sites that it could simplify and rewrites any chunk of them;
//! `edit` repairs what that breaks. `search` is the one sequence of candidates: each pass in turn,
//! in ever smaller chunks, until none makes progress. `driver` looks ahead in that sequence to fill
//! the predicate's batches, which changes how soon the result is known but never what it is.

mod chunk;
mod deltas;
mod driver;
mod edit;
pub(crate) mod invariants;
mod search;
mod size;
#[cfg(test)]
mod tests;

use std::convert::Infallible;

pub(crate) use deltas::{DELTA_PASSES, DeltaPass};
pub(crate) use driver::reduce;
pub(crate) use edit::sources::undefined_reads;

use crate::mir::Module;

/// `module` with IR that names no target, if it names one now. The delta passes never do this, so that
/// a result still says how to run it; a caller that writes llc's flags down may.
pub(crate) fn without_target(module: &Module) -> Option<Module> {
    let text = module.ir()?.without_target()?;
    let mut module = module.clone();
    module.set_ir(Some(text));
    Some(module)
}

/// What must stay true of a module.
pub(crate) trait Predicate {
    /// Why the reduction should end early: a failure, a deadline, or the user's wish.
    type Stop;

    /// How many candidates one call of [`Predicate::test`] should get. The result does not depend on it.
    fn batch_size(&self) -> usize {
        1
    }

    /// Which of `candidates` are interesting. The answer may end early, but not before the first candidate.
    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, Self::Stop>;

    /// Hears of each new best module, and of the delta pass that made it.
    fn improved(&mut self, _best: &Module, _pass: &'static str) -> Result<(), Self::Stop> {
        Ok(())
    }

    /// Called when no pass can improve `best`. The predicate may simplify what it keeps outside the
    /// module, and by saying that it did, start the search anew.
    fn simplify_context(&mut self, _best: &Module) -> Result<bool, Self::Stop> {
        Ok(false)
    }

    /// Hears of a candidate that was skipped because it could not be repaired.
    fn invalid(&mut self, _candidate: &Invalid) -> Result<(), Self::Stop> {
        Ok(())
    }
}

impl<F: FnMut(&Module) -> bool> Predicate for F {
    type Stop = Infallible;

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, Infallible> {
        Ok(candidates.iter().map(|candidate| self(candidate)).collect())
    }
}

/// A candidate that breaks a rule which the source keeps, from a step that should keep them all.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the delta pass `{pass}` made an invalid candidate: {why}\n{text}")]
pub(crate) struct Invalid {
    pub pass: &'static str,
    pub why: String,
    pub text: String,
}

/// The default runs every delta pass until none makes progress.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub passes: Vec<&'static DeltaPass>,
    /// How often to go through the passes at most.
    pub max_iterations: usize,
    /// How often each step halves its chunks before its first test.
    pub starting_granularity: u32,
}

impl Default for Options {
    fn default() -> Options {
        Options { passes: DELTA_PASSES.to_vec(), max_iterations: usize::MAX, starting_granularity: 0 }
    }
}

/// A reduction that its predicate ended early.
#[derive(Debug)]
pub(crate) struct Stopped<S> {
    /// The smallest interesting module so far.
    pub best: Module,
    pub reason: S,
}
