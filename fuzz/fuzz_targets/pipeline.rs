//! One function through every built-in pass of its backend, the rematerializer and the reducer.

#![no_main]

use mirsmith::fuzzing::{Input, Pipeline};

libfuzzer_sys::fuzz_target!(|input: Input<Pipeline>| input.check());
