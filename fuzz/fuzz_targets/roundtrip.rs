//! A generated function, printed and read again, is the same.

#![no_main]

use mirsmith::fuzzing::{Input, Roundtrip};

libfuzzer_sys::fuzz_target!(|input: Input<Roundtrip>| input.check());
