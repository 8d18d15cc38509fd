//! The built-in `si-optimize-exec-masking-pre-ra`, under every oracle.

#![no_main]

use mirsmith::fuzzing::{ExecMasking, Input};

libfuzzer_sys::fuzz_target!(|input: Input<ExecMasking>| input.check());
