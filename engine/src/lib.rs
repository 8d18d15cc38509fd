//! Fuzzing, differential testing and reduction for LLVM Machine IR on AMDGPU and RISC-V.
//!
//! Most of mirsmith is its command line. The library reads and prints MIR ([`Module`]), generates
//! functions ([`generate()`]), puts a pass of your own under the oracles ([`Checker`]), and has a
//! rematerializer with rollback ([`remat`]).

// Much of the engine is reached only from the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod analysis;
mod campaign;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod faults;
mod files;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod harness;
mod interp;
mod ir;
mod isa;
mod llvm;
mod mir;
mod oracle;
mod passes;
mod reduce;
pub mod remat;
mod semantics;
mod subjects;
mod target;
#[cfg(test)]
mod testing;
mod verify;

pub use harness::{Checker, Finding, Outcome, generate};
pub use mir::{Block, Function, Inst, Module, ParseError, VReg};
pub use oracle::Kind;
pub use target::{Target, TargetError};
