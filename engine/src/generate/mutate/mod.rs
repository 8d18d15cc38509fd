//! Small twists on existing functions.
