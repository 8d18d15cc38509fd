//! Analyses of one function.
