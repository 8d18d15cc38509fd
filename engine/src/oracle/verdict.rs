//! What checking one function can show.

use super::{Kind, Rule};
use crate::interp::{Stop, Witness};
use crate::llvm::Abort;
use crate::mir::Function;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub rule: Rule,
    /// What the verifier, the panic or llc said.
    pub detail: String,
    /// Present exactly for a miscompile.
    pub witness: Option<Box<Witness>>,
}

impl Failure {
    pub fn new(rule: Rule, detail: impl Into<String>) -> Failure {
        Failure { rule, detail: detail.into(), witness: None }
    }

    pub fn kind(&self) -> Kind {
        self.rule.kind()
    }

    /// Whether llc itself shows it, by not finishing.
    pub fn ends_llc(&self) -> bool {
        matches!(self.rule, Rule::Llc { .. } | Rule::NewManager { .. })
    }
}

impl From<Witness> for Failure {
    fn from(witness: Witness) -> Failure {
        Failure { rule: Rule::of_witness(&witness), detail: String::new(), witness: Some(witness.into()) }
    }
}

impl From<Abort> for Failure {
    fn from(abort: Abort) -> Failure {
        Failure::new(Rule::from(&abort), abort.log)
    }
}

/// Why a function was not compared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Reason {
    #[error(transparent)]
    Stopped(Stop),
    /// With all such opcodes of the input and the output.
    #[error("not modelled: {}", .0.join(", "))]
    Unmodelled(Vec<String>),
    #[error("llc's output cannot be read: {0}")]
    Unreadable(String),
    #[error("the range ends before the end of instruction selection")]
    BeforeSelection,
    #[error("the IR translator, whose output is the reference, does not support the function")]
    Untranslated,
    #[error("GlobalISel does not support the function")]
    UnsupportedByGlobalIsel,
    #[error("llc's verifier goes over the limits, although llc alone does not")]
    SlowVerifier,
    #[error("not run, because llc hung on others of its batch")]
    NotRun,
    #[error("no output from one of the two runs")]
    OneOfTwoRuns,
}

#[derive(Clone, Debug)]
pub(crate) enum Status {
    /// The pass refused the input, with this message.
    Rejected(String),
    /// There is no output to look at.
    Unknown(Reason),
    /// The output is well formed, but it could not be compared with the input.
    Inconclusive(Reason),
    /// Every oracle holds, on at least one start state with something to observe.
    Compared,
    Failed(Box<Failure>),
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Status {
        Status::Failed(Box::new(failure))
    }
}

/// An oracle that could not be applied, although the others were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Caveat {
    #[error("the output breaks a stricter rule, but so does the input")]
    InputNotStrict,
    #[error("our verifier rejects what llc's accepts, so the stricter rules were not applied")]
    VerifiersDisagree,
    #[error("the verifier is turned off")]
    NotVerified,
    #[error("the output was only compared with that of a second run, and not interpreted")]
    NotInterpreted,
    #[error("IR passes and instruction selection were not compared: the IR translator does not support the function")]
    Untranslated,
    #[error("IR passes and instruction selection were not compared; -stop-after=finalize-isel says why")]
    SelectionNotCompared,
}

#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    pub status: Status,
    /// The output, if there is one and it is not the input. For a failure, its registers have the input's names.
    pub rewritten: Option<Box<Function>>,
    pub caveat: Option<Caveat>,
}

impl Verdict {
    pub fn without_output(status: impl Into<Status>) -> Verdict {
        Verdict { status: status.into(), rewritten: None, caveat: None }
    }

    pub fn with_output(status: impl Into<Status>, output: Box<Function>) -> Verdict {
        Verdict { status: status.into(), rewritten: Some(output), caveat: None }
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Status::Failed(failure) = &self.status { Some(failure) } else { None }
    }

    pub fn kind(&self) -> Option<Kind> {
        self.failure().map(Failure::kind)
    }

    /// Whether both versions ran. They did for a miscompile too.
    pub fn is_compared(&self) -> bool {
        matches!(self.status, Status::Compared) || self.kind() == Some(Kind::Miscompile)
    }

    /// Whether the pass changed the function or may have, and nothing is known about the result.
    pub fn is_unchecked(&self) -> bool {
        match self.status {
            Status::Rejected(_) | Status::Unknown(_) => true,
            Status::Inconclusive(_) => self.rewritten.is_some(),
            Status::Compared | Status::Failed(_) => false,
        }
    }

    /// Why there was no comparison, for a person.
    pub fn obstacle(&self) -> Option<String> {
        match &self.status {
            Status::Rejected(why) => Some(format!("rejected: {why}")),
            Status::Unknown(reason) | Status::Inconclusive(reason) => Some(reason.to_string()),
            Status::Compared | Status::Failed(_) => None,
        }
    }
}
