//! Fuzzing, differential testing and reduction for LLVM Machine IR.

mod analysis;
mod campaign;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod faults;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod harness;
mod interp;
mod isa;
mod llvm;
mod mir;
mod oracle;
mod passes;
mod reduce;
pub mod remat;
mod target;
#[cfg(test)]
mod testing;
mod verify;

pub use harness::{Checker, Finding, Outcome, generate};
pub use mir::{Block, Function, Inst, Module, ParseError, VReg};
pub use oracle::Kind;
pub use target::{Target, TargetError};
