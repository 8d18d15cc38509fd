//! The terms in which a rewrite is described.

use serde::{Deserialize, Serialize};

/// One fact about a rewrite or its circumstances. A string is a family of opcodes, without widths.
///
/// The names of the variants go into the ids of stored buckets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Aspect {
    #[error("control flow changes")]
    ControlFlow,
    #[error("{0} is removed")]
    Removed(String),
    #[error("{0} is added")]
    Added(String),
    #[error("instructions are added")]
    Expansion,
    #[error("an instruction gets other operands")]
    OtherOperands,
    #[error("an instruction moves")]
    Moves,
    #[error("an instruction moves to another block")]
    MovesToBlock,
    #[error("a load moves past a write to memory")]
    LoadPastWrite,
    #[error("a store moves past a write to memory")]
    StorePastWrite,
    #[error("an instruction becomes masked")]
    BecomesMasked,
    #[error("an instruction stops being masked")]
    BecomesUnmasked,
    #[error("an instruction becomes SDWA")]
    BecomesSdwa,
    #[error("an instruction stops being SDWA")]
    LeavesSdwa,

    #[error("across a write of exec or a mode")]
    AcrossModeWrite,
    #[error("on a register with several definitions")]
    SeveralDefinitions,
    #[error("on a subregister")]
    Subregister,
    #[error("on an undef operand")]
    UndefOperand,
    #[error("on a value that leaves a loop")]
    LeavesLoop,
    #[error("on a value that leaves two loops")]
    LeavesLoopNest,
    #[error("on a PHI of a loop")]
    LoopPhi,
    #[error("on a PHI after a branch")]
    JoinPhi,
    #[error("on a reduction")]
    Reduction,
    #[error("on a vector that is read as another type")]
    Cast,
    #[error("on a mask that is stored")]
    StoredMask,
    #[error("on an operand of a volatile load")]
    FeedsVolatileLoad,
    #[error("on a vector that a PHI reads")]
    FeedsPhi,

    #[error("with {0}")]
    Holds(String),
}
