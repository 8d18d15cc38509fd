//! The pass manager and the built-in passes.
