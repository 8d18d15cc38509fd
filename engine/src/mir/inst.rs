//! Instructions.

use smallvec::SmallVec;

use super::{Block, Function, MemOperand, Operand, RegFlags, RegOperand, Text};
use crate::target::{Generic, InstDesc, InstFlags, Opcode, Target};

/// An instruction of one [`Function`]. It keeps its identity when it is moved or removed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
super::public_index!(Inst, "inst");

pub(crate) type Operands = SmallVec<[Operand; 8]>;

bitflags::bitflags! {
    /// The words before the opcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct MiFlags: u32 {
        const FRAME_SETUP = 1 << 0;
        const FRAME_DESTROY = 1 << 1;
        const NNAN = 1 << 2;
        const NINF = 1 << 3;
        const NSZ = 1 << 4;
        const ARCP = 1 << 5;
        const CONTRACT = 1 << 6;
        const AFN = 1 << 7;
        const REASSOC = 1 << 8;
        const NUW = 1 << 9;
        const NSW = 1 << 10;
        const EXACT = 1 << 11;
        const NO_FP_EXCEPT = 1 << 12;
        const NO_MERGE = 1 << 13;
        const UNPREDICTABLE = 1 << 14;
        const NO_CONVERGENT = 1 << 15;
        const NNEG = 1 << 16;
        const DISJOINT = 1 << 17;
        const NUSW = 1 << 18;
        const SAME_SIGN = 1 << 19;
        const IN_BOUNDS = 1 << 20;
        const LIVE_RANGE_SPLIT = 1 << 21;
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstData {
    pub(crate) opcode: Opcode,
    pub(crate) flags: MiFlags,
    /// In LLVM's order: explicit definitions, other explicit operands, implicit operands.
    pub(crate) operands: Operands,
    pub(crate) memory: Vec<MemOperand>,
    /// `debug-location`, `pre-instr-symbol` and the like, which follow the operands.
    pub(crate) trailer: Option<Text>,
    /// Whether it is in a bundle with the instruction before it.
    pub(crate) bundled: bool,
}

impl InstData {
    /// An instruction with exactly these operands.
    pub(crate) fn new(opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> InstData {
        let operands = operands.into_iter().collect();
        InstData { opcode, flags: MiFlags::empty(), operands, memory: Vec::new(), trailer: None, bundled: false }
    }

    /// An instruction with these explicit operands, followed by the opcode's implicit ones.
    pub(crate) fn build(target: Target, opcode: Opcode, explicit: impl IntoIterator<Item = Operand>) -> InstData {
        let desc = target.desc(opcode);
        let mut inst = InstData::new(opcode, explicit);
        for (operand, desc) in inst.operands.iter_mut().zip(&desc.operands) {
            if let Some(reg) = operand.reg_mut().filter(|_| desc.early_clobber) {
                reg.flags |= RegFlags::EARLY_CLOBBER;
            }
        }
        let defs = desc.implicit_defs.iter().map(|&reg| RegOperand::def(reg));
        let uses = desc.implicit_uses.iter().map(|&reg| RegOperand::read(reg));
        inst.operands.extend(defs.chain(uses).map(|reg| reg.with(RegFlags::IMPLICIT).into()));
        inst
    }

    pub(crate) fn regs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.operands.iter().filter_map(Operand::reg)
    }

    pub(crate) fn regs_mut(&mut self) -> impl Iterator<Item = &mut RegOperand> {
        self.operands.iter_mut().filter_map(Operand::reg_mut)
    }

    pub(crate) fn defs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.regs().filter(|reg| reg.is_def())
    }

    pub(crate) fn uses(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.regs().filter(|reg| reg.is_use())
    }

    /// Operand `index`, if it exists and is a register.
    pub(crate) fn reg(&self, index: usize) -> Option<&RegOperand> {
        self.operands.get(index)?.reg()
    }

    /// Operand `index`, if it exists and is an immediate.
    pub(crate) fn imm(&self, index: usize) -> Option<i64> {
        self.operands.get(index)?.imm()
    }

    /// The operands before the first implicit one.
    pub(crate) fn explicit(&self) -> &[Operand] {
        let implicit = |operand: &Operand| operand.reg().is_some_and(RegOperand::is_implicit);
        &self.operands[..self.operands.iter().position(implicit).unwrap_or(self.operands.len())]
    }

    /// The value and the predecessor of each well-formed pair of a PHI.
    pub(crate) fn phi_inputs(&self) -> impl Iterator<Item = (&RegOperand, Block)> + Clone {
        self.operands.get(1..).unwrap_or_default().chunks_exact(2).filter_map(|pair| pair[0].reg().zip(pair[1].block()))
    }
}

impl Function {
    pub(crate) fn desc(&self, inst: Inst) -> &'static InstDesc {
        self.target().desc(self[inst].opcode)
    }

    /// The name of the instruction's opcode.
    pub fn opcode_name(&self, inst: Inst) -> &'static str {
        self.target().opcode_name(self[inst].opcode)
    }

    pub(crate) fn generic(&self, inst: Inst) -> Option<Generic> {
        self.target().as_generic(self[inst].opcode)
    }

    pub(crate) fn is_phi(&self, inst: Inst) -> bool {
        matches!(self.generic(inst), Some(Generic::Phi | Generic::GPhi))
    }

    pub(crate) fn is_copy(&self, inst: Inst) -> bool {
        self.generic(inst) == Some(Generic::Copy)
    }

    pub(crate) fn is_debug(&self, inst: Inst) -> bool {
        use Generic::{DbgInstrRef, DbgLabel, DbgPhi, DbgValue, DbgValueList};
        matches!(self.generic(inst), Some(DbgValue | DbgValueList | DbgInstrRef | DbgPhi | DbgLabel))
    }

    /// Whether `inst` is one of the branches or returns that end a block.
    pub fn is_terminator(&self, inst: Inst) -> bool {
        self.desc(inst).is(InstFlags::TERMINATOR)
    }

    /// The definition that use `index` is tied to, by the text or by the opcode.
    pub(crate) fn tied_def(&self, inst: Inst, index: usize) -> Option<usize> {
        let reg = self[inst].reg(index).filter(|reg| reg.is_use())?;
        let by_opcode = || self.desc(inst).operands.get(index).filter(|_| !reg.is_implicit())?.tied_to;
        reg.tied_def.or_else(by_opcode).map(usize::from)
    }

    /// The first of the terminators that end `block`.
    pub(crate) fn first_terminator(&self, block: Block) -> Option<Inst> {
        let tail = self.insts(block).rev().take_while(|&inst| self.is_terminator(inst) || self.is_debug(inst));
        tail.filter(|&inst| self.is_terminator(inst)).last()
    }

    pub(crate) fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| self.is_phi(inst))
    }

    pub(crate) fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.insts(block).find(|&inst| !self.is_phi(inst))
    }
}
