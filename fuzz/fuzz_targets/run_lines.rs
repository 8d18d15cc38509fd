//! The RUN lines of any text are read without a panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mirsmith::fuzzing::check_run_lines(&String::from_utf8_lossy(bytes)));
