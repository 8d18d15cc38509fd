//! The spelling of flags, in the order in which llc prints them.

use crate::mir::{MemFlags, MiFlags, RegFlags};

pub(super) const INSTRUCTION_FLAGS: &[(&str, MiFlags)] = &[
    ("frame-setup", MiFlags::FRAME_SETUP),
    ("frame-destroy", MiFlags::FRAME_DESTROY),
    ("nnan", MiFlags::NNAN),
    ("ninf", MiFlags::NINF),
    ("nsz", MiFlags::NSZ),
    ("arcp", MiFlags::ARCP),
    ("contract", MiFlags::CONTRACT),
    ("afn", MiFlags::AFN),
    ("reassoc", MiFlags::REASSOC),
    ("nuw", MiFlags::NUW),
    ("nsw", MiFlags::NSW),
    ("exact", MiFlags::EXACT),
    ("nofpexcept", MiFlags::NO_FP_EXCEPT),
    ("nomerge", MiFlags::NO_MERGE),
    ("unpredictable", MiFlags::UNPREDICTABLE),
    ("noconvergent", MiFlags::NO_CONVERGENT),
    ("nneg", MiFlags::NNEG),
    ("disjoint", MiFlags::DISJOINT),
    ("nusw", MiFlags::NUSW),
    ("samesign", MiFlags::SAME_SIGN),
    ("inbounds", MiFlags::IN_BOUNDS),
    ("lr-split", MiFlags::LIVE_RANGE_SPLIT),
];

/// The first that applies is printed.
pub(super) const REGISTER_ROLES: &[(&str, RegFlags)] = &[
    ("implicit-def", RegFlags::IMPLICIT.union(RegFlags::DEF)),
    ("implicit", RegFlags::IMPLICIT),
    ("def", RegFlags::DEF),
];

pub(super) const REGISTER_FLAGS: &[(&str, RegFlags)] = &[
    ("internal", RegFlags::INTERNAL),
    ("dead", RegFlags::DEAD),
    ("killed", RegFlags::KILL),
    ("undef", RegFlags::UNDEF),
    ("early-clobber", RegFlags::EARLY_CLOBBER),
    ("renamable", RegFlags::RENAMABLE),
    ("debug-use", RegFlags::DEBUG),
];

pub(super) const MEMORY_FLAGS: &[(&str, MemFlags)] = &[
    ("volatile", MemFlags::VOLATILE),
    ("non-temporal", MemFlags::NON_TEMPORAL),
    ("dereferenceable", MemFlags::DEREFERENCEABLE),
    ("invariant", MemFlags::INVARIANT),
];

/// The words that start what follows the operands.
pub(super) const TRAILERS: &[&str] = &[
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

pub(super) fn flag<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|row| row.0 == word).map(|row| row.1)
}
