//! The reducer's invariants, under a random predicate.

#![no_main]

use mirsmith::fuzzing::{Input, Reduce};

libfuzzer_sys::fuzz_target!(|input: Input<Reduce>| input.check());
