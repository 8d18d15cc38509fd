//! Compares the outputs of two subjects on the same function.

use super::{Status, Verdict, translate};
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agreement {
    /// The same code, up to register numbers.
    Same,
    /// Other code, and both do what the input does.
    Text,
    /// One of the two fails, or both do in different ways.
    Behaviour,
    /// One side refused the input, or the outputs differ and could not be run.
    Unknown,
}

impl std::fmt::Display for Agreement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Agreement::Same => "the same",
            Agreement::Text => "differs in text only",
            Agreement::Behaviour => "differs in behaviour",
            Agreement::Unknown => "could not be compared",
        })
    }
}

impl Agreement {
    /// Of two verdicts on one function. `target` is that of the second.
    ///
    /// The outputs are not run against each other: both may do anything where the input leaves
    /// freedom. They differ in behaviour exactly where one of them departs from the input.
    pub fn of(a: &Verdict, b: &Verdict, target: Target) -> Agreement {
        let same_output = match (&a.rewritten, &b.rewritten) {
            (Some(a), Some(b)) => translate(a, target).is_ok_and(|a| a.same_code(b)),
            (a, b) => a.is_none() && b.is_none(),
        };
        match (&a.status, &b.status) {
            (Status::Rejected(_) | Status::Unknown(_), _) | (_, Status::Rejected(_) | Status::Unknown(_)) => {
                Agreement::Unknown
            }
            (Status::Failed(a), Status::Failed(b)) if same_output && a.rule.portable() == b.rule.portable() => {
                Agreement::Same
            }
            (Status::Failed(_), _) | (_, Status::Failed(_)) => Agreement::Behaviour,
            _ if same_output => Agreement::Same,
            (Status::Compared, Status::Compared) => Agreement::Text,
            _ => Agreement::Unknown,
        }
    }
}
