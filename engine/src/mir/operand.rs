//! Operands of instructions.

use cranelift_entity::entity_impl;

use super::{Block, Text, VReg};
use crate::target::{NamedMask, PhysReg, SubRegIdx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Reg {
    /// `$noreg`.
    None,
    Phys(PhysReg),
    Virt(VReg),
}

impl Reg {
    pub fn virt(self) -> Option<VReg> {
        if let Reg::Virt(reg) = self { Some(reg) } else { None }
    }

    pub fn phys(self) -> Option<PhysReg> {
        if let Reg::Phys(reg) = self { Some(reg) } else { None }
    }
}

impl From<VReg> for Reg {
    fn from(reg: VReg) -> Reg {
        Reg::Virt(reg)
    }
}

impl From<PhysReg> for Reg {
    fn from(reg: PhysReg) -> Reg {
        Reg::Phys(reg)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct RegFlags: u16 {
        const DEF = 1 << 0;
        const IMPLICIT = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILL = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG = 1 << 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RegOperand {
    pub reg: Reg,
    pub sub: Option<SubRegIdx>,
    pub flags: RegFlags,
    /// A written `(tied-def N)`. [`Function::tied_def`](super::Function::tied_def) also knows the opcode's own ties.
    pub tied_def: Option<u8>,
}

impl RegOperand {
    /// An explicit use.
    pub fn read(reg: impl Into<Reg>) -> RegOperand {
        RegOperand { reg: reg.into(), sub: None, flags: RegFlags::empty(), tied_def: None }
    }

    /// An explicit definition.
    pub fn def(reg: impl Into<Reg>) -> RegOperand {
        RegOperand::read(reg).with(RegFlags::DEF)
    }

    pub fn with(self, flags: RegFlags) -> RegOperand {
        RegOperand { flags: self.flags | flags, ..self }
    }

    pub fn with_sub(self, sub: impl Into<Option<SubRegIdx>>) -> RegOperand {
        RegOperand { sub: sub.into(), ..self }
    }

    /// Whether any of `flags` is set.
    pub fn has(&self, flags: RegFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_def(&self) -> bool {
        self.has(RegFlags::DEF)
    }

    pub fn is_use(&self) -> bool {
        !self.is_def()
    }

    pub fn is_implicit(&self) -> bool {
        self.has(RegFlags::IMPLICIT)
    }

    /// Whether the register's old value matters: a use, or a definition of only a part.
    pub fn reads(&self) -> bool {
        !self.has(RegFlags::UNDEF | RegFlags::INTERNAL) && (self.is_use() || self.sub.is_some())
    }
}

/// The preserved registers of a `CustomRegMask(...)`, held by the function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct CustomMask(u32);
entity_impl!(CustomMask, "mask");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RegMask {
    Named(NamedMask),
    Custom(CustomMask),
}

/// `%stack.N` or `%fixed-stack.N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FrameRef {
    pub fixed: bool,
    pub id: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Reg(RegOperand),
    Imm(i64),
    Block(Block),
    Frame(FrameRef),
    Mask(RegMask),
    /// `%subreg.sub0`.
    SubIndex(SubRegIdx),
    /// A symbol, a typed constant, a predicate or the like, as it was written.
    /// [`Function::special`](super::Function::special) gives its meaning.
    Opaque(Text),
}

impl Operand {
    pub fn reg(&self) -> Option<&RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn reg_mut(&mut self) -> Option<&mut RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn vreg(&self) -> Option<VReg> {
        self.reg()?.reg.virt()
    }

    pub fn imm(&self) -> Option<i64> {
        if let Operand::Imm(value) = *self { Some(value) } else { None }
    }

    pub fn block(&self) -> Option<Block> {
        if let Operand::Block(block) = *self { Some(block) } else { None }
    }
}

impl From<RegOperand> for Operand {
    fn from(reg: RegOperand) -> Operand {
        Operand::Reg(reg)
    }
}

/// A use.
impl From<VReg> for Operand {
    fn from(reg: VReg) -> Operand {
        RegOperand::read(reg).into()
    }
}

/// A use.
impl From<PhysReg> for Operand {
    fn from(reg: PhysReg) -> Operand {
        RegOperand::read(reg).into()
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Imm(value)
    }
}

impl From<Block> for Operand {
    fn from(block: Block) -> Operand {
        Operand::Block(block)
    }
}
