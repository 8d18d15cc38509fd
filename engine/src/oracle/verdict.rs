//! What checking one function can show.

use serde::{Deserialize, Serialize};

use crate::interp::Witness;
use crate::llvm::{Abort, AbortKind};
use crate::mir::Function;

/// The way in which a pass failed. The order of the kinds has no meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The output does not do what the input does.
    Miscompile,
    /// The output is not well formed.
    Verifier,
    /// The pass crashed or panicked.
    Crash,
    /// The pass went over its limit on time or memory.
    Hang,
    /// The pass broke another promise, such as keeping an analysis valid.
    Invariant,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Kind::Miscompile => "miscompile",
            Kind::Verifier => "verifier",
            Kind::Crash => "crash",
            Kind::Hang => "hang",
            Kind::Invariant => "invariant",
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub kind: Kind,
    /// The rule, invariant or stack, worded alike wherever it happens. Empty for a pass's wrong code.
    pub rule: String,
    /// What the verifier, the panic or llc said.
    pub detail: String,
    /// Present exactly for a miscompile.
    pub witness: Option<Box<Witness>>,
}

impl Failure {
    /// Whether llc itself shows it, by not finishing.
    pub fn ends_llc(&self) -> bool {
        matches!(self.kind, Kind::Crash | Kind::Hang) || self.detail.contains("Bad machine code")
    }

    pub fn new(kind: Kind, rule: impl Into<String>, detail: impl Into<String>) -> Failure {
        Failure { kind, rule: rule.into(), detail: detail.into(), witness: None }
    }
}

impl From<Witness> for Failure {
    fn from(witness: Witness) -> Failure {
        Failure { witness: Some(witness.into()), ..Failure::new(Kind::Miscompile, "", "") }
    }
}

impl From<Abort> for Failure {
    fn from(abort: Abort) -> Failure {
        let kind = match abort.kind {
            AbortKind::Verifier => Kind::Verifier,
            AbortKind::Crash => Kind::Crash,
            AbortKind::Hang => Kind::Hang,
        };
        Failure::new(kind, abort.cause, abort.log)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Status {
    /// The subject refused the input, for this reason.
    Rejected(String),
    /// Nothing could be compared, for this reason.
    Inconclusive(String),
    /// Every oracle holds, on at least one start state with something to observe.
    Compared,
    Failed(Box<Failure>),
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Status {
        Status::Failed(Box::new(failure))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    pub status: Status,
    /// The subject's output, if there is one and it is not the input. For a failure, its registers have the input's names.
    pub rewritten: Option<Box<Function>>,
}

impl Verdict {
    pub fn without_output(status: impl Into<Status>) -> Verdict {
        Verdict { status: status.into(), rewritten: None }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Status::Failed(failure) = &self.status { Some(failure) } else { None }
    }

    /// Whether both versions ran. They did for a miscompile too.
    pub fn is_compared(&self) -> bool {
        matches!(self.status, Status::Compared)
            || self.failure().is_some_and(|failure| failure.kind == Kind::Miscompile)
    }
}
