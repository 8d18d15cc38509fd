//! Generated IR, and what it is shrunk to, defines all that it uses.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mirsmith::fuzzing::check_program(bytes));
