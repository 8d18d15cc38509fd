//! The verifier against small cases, LLVM's tests, and llc's own verdicts.

mod llvm_tests;
