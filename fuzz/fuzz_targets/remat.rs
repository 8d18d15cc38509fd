//! Operation sequences on the rematerializer, with its invariants checked after each.

#![no_main]

use mirsmith::fuzzing::{Input, Remat};

libfuzzer_sys::fuzz_target!(|input: Input<Remat>| input.check());
