//! Dependency graphs and operation sequences for the rematerializer.
