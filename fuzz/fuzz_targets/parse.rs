//! Any text is read or refused without a panic, and what is read prints back.

#![no_main]

use mirsmith::fuzzing::{Input, Parse};

libfuzzer_sys::fuzz_target!(|input: Input<Parse>| input.check());
