//! Fuzzing, differential testing and reduction for LLVM Machine IR on AMDGPU and RISC-V.
//!
//! Most of mirsmith is its command line. The library offers:
//!
//! - [`Module`] and [`Function`], which read, edit and print MIR;
//! - [`generate()`], which makes random functions;
//! - [`verify()`], [`run`], [`refines`] and [`reduce()`]: the machine verifier, the interpreter and the reducer;
//! - [`Checker`], which puts a pass of your own under all of those;
//! - [`remat`], a rematerializer with rollback.

// Parts of the modules that the library uses are reached only from the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod analysis;
#[cfg(any(feature = "cli", feature = "fuzzing", test))]
mod campaign;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod faults;
#[cfg(any(feature = "cli", feature = "fuzzing", test))]
mod files;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod harness;
mod interp;
mod ir;
mod isa;
mod library;
#[cfg(any(feature = "cli", feature = "fuzzing", test))]
mod lift;
mod llvm;
mod mir;
mod oracle;
mod passes;
mod reduce;
pub mod remat;
mod semantics;
#[cfg(any(feature = "cli", feature = "fuzzing", test))]
mod subjects;
mod target;
#[cfg(test)]
mod testing;
mod verify;

pub use harness::{Checker, Finding, Outcome, generate};
pub use library::{Counterexample, Inconclusive, Refinement, Run, Violation, reduce, refines, run, verify};
pub use mir::{Block, EditError, Function, Inst, Module, NewOperand, ParseError, Position, VReg};
pub use oracle::Kind;
pub use target::{Target, TargetError};
