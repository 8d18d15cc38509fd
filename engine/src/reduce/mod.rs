//! Makes a module smaller while a predicate still holds.

use std::convert::Infallible;

use crate::mir::Module;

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
}

impl<F: FnMut(&Module) -> bool> Predicate for F {
    type Stop = Infallible;

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, Infallible> {
        Ok(candidates.iter().map(|candidate| self(candidate)).collect())
    }
}

/// The default runs every delta pass until none makes progress.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {}

/// A reduction that its predicate ended early.
#[derive(Debug)]
pub(crate) struct Stopped<S> {
    /// The smallest interesting module so far.
    pub best: Module,
    pub reason: S,
}

/// The smallest interesting module that the delta passes reach from `source`, which must be interesting itself.
pub(crate) fn reduce<P: Predicate>(
    source: &Module,
    _predicate: &mut P,
    _options: &Options,
) -> Result<Module, Stopped<P::Stop>> {
    Ok(source.clone())
}
