//! Each modelled instruction family, once: the roles of its operands and what it computes.
//!
//! The interpreter executes these rows and the generator draws from them.

pub(crate) mod amdgpu;
pub(crate) mod riscv;
mod word;

pub(crate) use word::{Word, low_bits};
