//! Subjects, invariants, and the verdict on one function.

pub(crate) mod remat;
