//! RISC-V instruction families.
