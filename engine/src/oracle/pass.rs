//! Something that changes functions, whoever implements it.

use std::ops::ControlFlow;

use super::judge::{self, Authority};
use super::pool::Sharing;
use super::{Case, Verdict};
use crate::llvm::LlcError;
use crate::mir::Function;

/// Gets the index and the verdict of a case, and says whether to go on.
pub(crate) type Visit<'v> = dyn FnMut(usize, Verdict) -> ControlFlow<()> + 'v;

pub(crate) trait Pass: Send + Sync {
    /// Visits each case once, until `visit` breaks. Failures that end llc come as they are found,
    /// so other verdicts may come out of order.
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError>;

    /// Whether many cases at once cost little more than one.
    fn prefers_batches(&self) -> bool {
        false
    }

    /// Says so if other reductions add their cases to each batch.
    fn sharing(&self) -> Option<Sharing<'_>> {
        None
    }

    /// The same pass under our verifier alone, if another verifier ends it at the first error.
    fn unguarded(&self) -> Option<Box<dyn Pass>> {
        None
    }

    /// The verdicts, in order.
    fn check(&self, cases: &[Case]) -> Result<Vec<Verdict>, LlcError> {
        let mut verdicts = Vec::with_capacity(cases.len());
        self.check_each(cases, &mut |index, verdict| {
            verdicts.push((index, verdict));
            ControlFlow::Continue(())
        })?;
        verdicts.sort_by_key(|verdict| verdict.0);
        Ok(verdicts.into_iter().map(|verdict| verdict.1).collect())
    }

    fn check_one(&self, case: &Case) -> Result<Verdict, LlcError> {
        Ok(self.check(std::slice::from_ref(case))?.remove(0))
    }
}

/// [`Pass::check_each`] for a pass in this process.
pub(crate) fn one_by_one(cases: &[Case], visit: &mut Visit, check: impl Fn(&Case) -> Verdict) -> Result<(), LlcError> {
    let _ = cases.iter().enumerate().try_for_each(|(index, case)| visit(index, check(case)));
    Ok(())
}

/// A pass that changes a function in place.
pub(crate) struct InProcess<F>(pub F);

impl<F: Fn(&mut Function) + Send + Sync> Pass for InProcess<F> {
    fn check_each(&self, cases: &[Case], visit: &mut Visit) -> Result<(), LlcError> {
        one_by_one(cases, visit, |case| {
            judge::in_process(case, || {
                let mut after = Box::new(case.function.clone());
                self.0(&mut after);
                judge::judge(case, after, Authority::Ours)
            })
        })
    }
}
