//! The test of a reduction without a script: the function keeps failing in the same way.

use super::supervisor::Test;
use crate::campaign;
use crate::llvm::LlcError;
use crate::mir::Module;
use crate::oracle::SameFailure;
use crate::reduce::Predicate;
use crate::subjects::AnySubject;

pub(super) struct Keeping<'a> {
    pub predicate: SameFailure<'a>,
    pub subject: &'a AnySubject,
}

impl Test for Keeping<'_> {
    fn header(&self, module: &Module) -> String {
        campaign::header(self.subject, &self.predicate.case(module))
    }
}

impl Predicate for Keeping<'_> {
    type Stop = LlcError;

    fn batch_size(&self) -> usize {
        self.predicate.batch_size()
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, LlcError> {
        self.predicate.test(candidates)
    }

    fn simplify_context(&mut self, best: &Module) -> Result<bool, LlcError> {
        self.predicate.simplify_context(best)
    }

    fn improved(&mut self, best: &Module, pass: &'static str) -> Result<(), LlcError> {
        self.predicate.improved(best, pass)
    }
}
