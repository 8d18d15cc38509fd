//! What is known about a function from how llc made it, and that its MIR does not say.

use std::sync::Arc;

use super::Function;

/// Where a function stands relative to `si-insert-waitcnts`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Waits {
    /// A file does not say.
    #[default]
    Unknown,
    NotYet,
    Inserted,
    /// Only later passes were run, so it has the waits that their input had.
    Inherited,
}

#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// Whether it is the IR translator's output, which may happen to hold no generic instruction.
    pub is_translated: bool,
    pub waits: Waits,
    /// Whether llc was allowed to fuse any product with a sum, as by `-fp-contract=fast`.
    pub fuses_freely: bool,
    /// A copy in which each call to an outlined function is followed by that function's instructions.
    pub with_outlined_code: Option<Arc<Function>>,
    /// Whether this is such a copy.
    pub holds_outlined_code: bool,
}

/// How the machine outliner's names start.
pub(crate) const OUTLINED: &str = "OUTLINED_FUNCTION";
