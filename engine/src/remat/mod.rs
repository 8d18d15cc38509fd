//! The rematerializer.
