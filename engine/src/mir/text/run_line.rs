//! Moved to `llvm`.

#[cfg(test)]
pub(crate) use crate::llvm::{FileHints, LlcFlags};
