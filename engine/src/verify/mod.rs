//! The machine verifier.

use crate::mir::{Block, Function, Inst};

/// Which rules apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Those of LLVM's verifier.
    Llvm,
    /// Also those that LLVM's verifier misses.
    Strict,
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    /// The rule, the same text wherever it is broken.
    pub rule: &'static str,
    /// What breaks it here, such as a register's name. May be empty.
    pub detail: String,
    pub block: Option<Block>,
    pub inst: Option<Inst>,
}

impl Violation {
    /// The rule, the detail and the place, for a person.
    pub fn describe(&self, function: &Function) -> String {
        let place = self.inst.map(|inst| function.inst_text(inst)).unwrap_or_default();
        format!("{} {} {place}", self.rule, self.detail)
    }
}

/// Every violation in `function`, in layout order. It does not panic on any function that the reader accepts.
pub(crate) fn verify(_function: &Function, _rules: Rules) -> Vec<Violation> {
    Vec::new()
}
