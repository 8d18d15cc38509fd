//! Appends RISC-V instructions and branches, as instruction selection would write them.

use super::names::Names;
use crate::generate::builder::{Builder, CERTAIN, def, implicit};
use crate::mir::{Block, Inst, InstData, MemOperand, MiFlags, Operand, Operands, Reg, RegFlags, RegOperand, VReg};
use crate::target::{InstFlags, Opcode};

/// The `rm` operand that stands for the rounding mode in `$frm`.
pub(super) const DYNAMIC_ROUNDING: i64 = 7;

/// An instruction without its definitions, whose mask is still an ordinary vector register.
/// It can be emitted wherever its operands are in scope, any number of times.
#[derive(Clone)]
pub(super) struct Draft {
    pub opcode: Opcode,
    pub operands: Operands,
    pub flags: MiFlags,
    pub memory: Option<MemOperand>,
    pub reads_frm: bool,
    pub mask_route: MaskRoute,
}

impl Draft {
    pub fn new(opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Draft {
        let operands = operands.into_iter().collect();
        let mask_route = MaskRoute::CopyBefore;
        Draft { opcode, operands, flags: MiFlags::empty(), memory: None, reads_frm: false, mask_route }
    }
}

/// How a mask gets into `v0`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MaskRoute {
    /// A copy just before the use.
    CopyBefore,
    /// A copy as early in the block as it can be without meeting another mask, a call,
    /// or a pseudo that will split the block.
    CopyEarly,
    /// The value itself has class `vmv0`.
    Direct,
}

/// A conditional branch without its target.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub opcode: Opcode,
    pub operands: [Operand; 2],
}

impl Builder {
    fn names(&self) -> &'static Names {
        Names::of(self.target())
    }

    /// Appends a plain instruction with one result.
    pub(super) fn op<const N: usize>(&mut self, opcode: Opcode, operands: [Operand; N]) -> VReg {
        let inst = self.emit(&Draft::new(opcode, operands));
        self.result(inst, 0)
    }

    /// Definition `index` of an instruction that [`Builder::emit`] made.
    pub(super) fn result(&self, inst: Inst, index: usize) -> VReg {
        self.function()[inst].operands[index].vreg().expect("emitted definitions are virtual")
    }

    /// Appends `draft` with new registers for its results, narrowing the classes of its operands as needed.
    pub(super) fn emit(&mut self, draft: &Draft) -> Inst {
        let (target, names) = (self.target(), self.names());
        let defs = usize::from(target.desc(draft.opcode).defs);
        let mut operands = Operands::new();
        for index in 0..defs {
            let class = target.operand_class(draft.opcode, index).unwrap_or(names.gpr);
            operands.push(def(self.new_vreg(class)));
        }
        for (index, &operand) in (defs..).zip(&draft.operands) {
            let whole = operand.reg().filter(|reg| reg.sub.is_none()).and_then(|reg| reg.reg.virt());
            operands.push(match (whole, target.operand_class(draft.opcode, index)) {
                (Some(mask), Some(class)) if class == names.vmv0 => self.route_mask(mask, draft.mask_route),
                (Some(reg), Some(class)) => self.constrain(reg, class).into(),
                _ => operand,
            });
        }
        let mut inst = InstData::build(target, draft.opcode, operands);
        let is_unread = |reg: &&mut RegOperand| reg.is_def() && reg.is_implicit() && reg.reg != names.frm.into();
        inst.regs_mut().filter(is_unread).for_each(|reg| reg.flags |= RegFlags::DEAD);
        if draft.reads_frm && !inst.uses().any(|operand| operand.reg == names.frm.into()) {
            inst.operands.push(implicit(RegOperand::read(names.frm)));
        }
        inst.flags = draft.flags;
        inst.memory.extend(draft.memory);
        self.push(inst)
    }

    fn route_mask(&mut self, mask: VReg, route: MaskRoute) -> Operand {
        let names = self.names();
        let operand = match route {
            _ if names.masks_are_physical => {
                self.copy_to(names.v0, mask);
                names.v0.into()
            }
            MaskRoute::Direct => return self.constrain(mask, names.vmv0).into(),
            _ => self.copy(names.vmv0, mask).into(),
        };
        if let Some(copy) = self.last_inst().filter(|_| route == MaskRoute::CopyEarly) {
            self.hoist_mask_copy(copy, mask);
        }
        operand
    }

    fn hoist_mask_copy(&mut self, copy: Inst, mask: VReg) {
        let (function, names) = (self.function(), self.names());
        let is_obstacle = |operand: &RegOperand| match operand.reg {
            Reg::Virt(reg) => (reg == mask && operand.is_def()) || function[reg].class() == Some(names.vmv0),
            // This keeps the copy out of the entry's copies and of call sequences.
            Reg::Phys(reg) => reg == names.sp || !function.target().is_reserved(reg),
            Reg::None => false,
        };
        let can_pass = |&inst: &Inst| {
            !function.is_phi(inst)
                && !function.desc(inst).is(InstFlags::CALL | InstFlags::CUSTOM_INSERTER)
                && !function[inst].regs().any(is_obstacle)
        };
        if let Some(before) = function.insts(self.block()).rev().skip(1).take_while(can_pass).last() {
            self.move_before(copy, before);
        }
    }
}

/// Control flow. Every edge gets a branch; [`super::finish`] removes those that fall through.
impl Builder {
    pub(super) fn jump(&mut self, to: Block) {
        self.emit(&Draft::new(self.names().jump, [to.into()]));
        self.add_successor(to, None);
    }

    /// `taken_percent` is only a hint to LLVM.
    pub(super) fn branch(&mut self, test: Test, taken: Block, otherwise: Block, taken_percent: Option<u32>) {
        self.emit(&Draft::new(test.opcode, [test.operands[0], test.operands[1], taken.into()]));
        self.emit(&Draft::new(self.names().jump, [otherwise.into()]));
        let probability = taken_percent.map(|percent| CERTAIN / 100 * percent);
        self.add_successor(taken, probability);
        self.add_successor(otherwise, probability.map(|taken| CERTAIN - taken));
    }
}
