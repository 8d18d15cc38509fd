//! Operands that the assembler or the linker turns into numbers.

/// What a symbolic operand names. Names are without sigil, quotes or escapes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SymbolKind {
    /// `@name`.
    Global(Box<str>),
    /// `&name`. It is also how the text of inline assembly is written.
    External(Box<str>),
    /// `<mcsymbol name>`.
    Label(Box<str>),
    /// `blockaddress(@function, %ir-block.block)`.
    BlockAddress { function: Box<str>, block: Box<str> },
    /// `%const.N`.
    ConstantPool(u32),
    /// `%jump-table.N`.
    JumpTable(u32),
    /// `target-index(name)`.
    TargetIndex(Box<str>),
    /// `%bb.N` after target flags. Without them it is an [`Operand::Block`](super::Operand::Block).
    Block(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub kind: SymbolKind,
    pub offset: i64,
    pub flag: Option<TargetFlag>,
}

impl Symbol {
    /// The name, if it is that of a function which the outliner has made.
    pub fn outlined(&self) -> Option<&str> {
        let SymbolKind::Global(name) = &self.kind else { return None };
        name.starts_with(super::OUTLINED).then_some(name)
    }
}

impl super::Function {
    /// The symbol of each operand that has one.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.all_insts().flat_map(|inst| &self[inst].operands).filter_map(|operand| self.symbol(operand))
    }
}

macro_rules! target_flags {
    ($($variant:ident = $name:literal,)*) => {
        /// `target-flags(...)`: which part of an address the operand is, and relative to what.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum TargetFlag {
            $($variant,)*
            Other,
        }

        impl TargetFlag {
            pub(super) fn named(name: &str) -> TargetFlag {
                match name {
                    $($name => TargetFlag::$variant,)*
                    _ => TargetFlag::Other,
                }
            }
        }
    };
}

target_flags! {
    RiscvCall = "riscv-call",
    RiscvPlt = "riscv-plt",
    RiscvLo = "riscv-lo",
    RiscvHi = "riscv-hi",
    RiscvPcrelLo = "riscv-pcrel-lo",
    RiscvPcrelHi = "riscv-pcrel-hi",
    RiscvGotHi = "riscv-got-hi",
    RiscvTprelLo = "riscv-tprel-lo",
    RiscvTprelHi = "riscv-tprel-hi",
    RiscvTprelAdd = "riscv-tprel-add",
    RiscvTlsGotHi = "riscv-tls-got-hi",
    RiscvTlsGdHi = "riscv-tls-gd-hi",
    RiscvTlsdescHi = "riscv-tlsdesc-hi",
    RiscvTlsdescLoadLo = "riscv-tlsdesc-load-lo",
    RiscvTlsdescAddLo = "riscv-tlsdesc-add-lo",
    RiscvTlsdescCall = "riscv-tlsdesc-call",
    AmdgpuGotprel = "amdgpu-gotprel",
    AmdgpuGotprel32Lo = "amdgpu-gotprel32-lo",
    AmdgpuGotprel32Hi = "amdgpu-gotprel32-hi",
    AmdgpuGotprel64 = "amdgpu-gotprel64",
    AmdgpuRel32Lo = "amdgpu-rel32-lo",
    AmdgpuRel32Hi = "amdgpu-rel32-hi",
    AmdgpuRel64 = "amdgpu-rel64",
    AmdgpuAbs32Lo = "amdgpu-abs32-lo",
    AmdgpuAbs32Hi = "amdgpu-abs32-hi",
    AmdgpuAbs64 = "amdgpu-abs64",
}
