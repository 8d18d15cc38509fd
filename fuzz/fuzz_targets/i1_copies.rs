//! The built-in `si-i1-copies`, under every oracle.

#![no_main]

use mirsmith::fuzzing::{I1Copies, Input};

libfuzzer_sys::fuzz_target!(|input: Input<I1Copies>| input.check());
