//! The built-in `riscv-fold-masks`, under every oracle.

#![no_main]

use mirsmith::fuzzing::{FoldMasks, Input};

libfuzzer_sys::fuzz_target!(|input: Input<FoldMasks>| input.check());
