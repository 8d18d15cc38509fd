//! Checks operation sequences on the rematerializer.
