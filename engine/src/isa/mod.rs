//! Each modelled instruction family, once: the roles of its operands and what it computes.
//!
//! The interpreter executes these rows and the generator draws from them.

pub(crate) mod amdgpu;
pub(crate) mod generic;
pub(crate) mod riscv;

/// The opcodes that have a row but other operands than it describes. They are unmodelled.
pub(crate) fn misfits(target: crate::target::Target) -> Vec<&'static str> {
    let opcodes = match target.arch() {
        crate::target::Arch::Amdgpu => &amdgpu::Isa::of(target).misfits,
        crate::target::Arch::Riscv => &riscv::Isa::of(target).misfits,
    };
    opcodes.iter().map(|&opcode| target.opcode_name(opcode)).collect()
}
