//! Why a run did not finish, or a comparison decided nothing.

use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum Stop {
    /// Our failure: an opcode or operand that can be neither executed nor left uninterpreted. Never a finding.
    #[error("not modelled: {0}")]
    Unmodelled(Cow<'static, str>),
    /// This opcode ran as an uninterpreted function, and a pass rewrote it or may have used what it means.
    #[error("not modelled, and may have been rewritten: {0}")]
    Rewritten(&'static str),
    #[error("step limit spent")]
    StepLimit,
    /// The reference broke its contract on this start state, which is therefore discarded.
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    /// The hardware would fault.
    #[error("trap: {0}")]
    Trap(&'static str),
    #[error("endless loop: a state repeats")]
    Loops,
    /// Both functions finished, and neither has a result or an effect.
    #[error("nothing is observed")]
    NothingObserved,
    #[error("no start state reaches a store, a call or a result")]
    Unreached,
    /// The input has results, but any others would have done as well.
    #[error("nothing defined is observed")]
    NothingDefined,
    /// The input ran from a start state, and the output could not be run from it.
    #[error("in the output: {0}")]
    Output(Box<Stop>),
}
