//! Any text is read as LLVM IR without a panic, and the answers agree with each other.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mirsmith::fuzzing::check_ir(&String::from_utf8_lossy(bytes)));
