//! Appends instructions and edges to a function, as instruction selection would write them.

use cranelift_entity::SecondaryMap;

use super::names::Names;
use crate::mir::{
    Block, Constraint, Function, Inst, InstData, MemOperand, MiFlags, Operand, Operands, Property, Reg, RegFlags,
    RegOperand, Successor, VReg,
};
use crate::target::{Generic, InstFlags, Opcode, PhysReg, RegClass, Target};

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

pub(super) struct Builder {
    pub function: Function,
    names: &'static Names,
    block: Block,
    used: SecondaryMap<VReg, bool>,
}

impl Builder {
    pub fn new(target: Target, names: &'static Names) -> Builder {
        let mut function = Function::new(target, "f");
        function.reserve(64);
        function.header.set_property(Property::TracksRegLiveness, Some(true));
        let block = function.make_block();
        function.append_block(block);
        Builder { function, names, block, used: SecondaryMap::with_capacity(64) }
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn len(&self) -> usize {
        self.function.inst_capacity()
    }

    pub fn is_used(&self, reg: VReg) -> bool {
        self.used[reg]
    }

    fn target(&self) -> Target {
        self.function.target()
    }

    /// Appends `inst` as it is.
    pub fn push(&mut self, inst: InstData) -> Inst {
        inst.uses().filter_map(|operand| operand.reg.virt()).for_each(|reg| self.used[reg] = true);
        self.function.append(self.block, inst)
    }

    /// Appends a target-independent instruction that defines a new register of `class`.
    pub fn generic(&mut self, generic: Generic, class: RegClass, uses: impl IntoIterator<Item = Operand>) -> VReg {
        let reg = self.function.new_vreg(class);
        let operands = std::iter::once(RegOperand::def(reg).into()).chain(uses);
        self.push(InstData::new(self.target().generic_opcode(generic), operands));
        reg
    }

    pub fn copy(&mut self, class: RegClass, source: impl Into<Operand>) -> VReg {
        self.generic(Generic::Copy, class, [source.into()])
    }

    pub fn copy_to(&mut self, reg: PhysReg, source: impl Into<Operand>) -> Inst {
        let opcode = self.target().generic_opcode(Generic::Copy);
        self.push(InstData::new(opcode, [RegOperand::def(reg).into(), source.into()]))
    }

    /// Receives `reg` from the caller, at the top of the function.
    pub fn argument(&mut self, reg: PhysReg, class: RegClass) -> VReg {
        let entry = self.function.blocks()[0];
        let value = self.function.new_vreg(class);
        let copy = [RegOperand::def(value).into(), reg.into()];
        let copy = InstData::new(self.target().generic_opcode(Generic::Copy), copy);
        self.function.insert(entry, self.function.first_inst(entry), copy);
        self.function[entry].live_ins.push(reg.into());
        value
    }

    /// Appends a plain instruction with one result.
    pub fn op<const N: usize>(&mut self, opcode: Opcode, operands: [Operand; N]) -> VReg {
        let inst = self.emit(&Draft::new(opcode, operands));
        self.result(inst, 0)
    }

    /// Definition `index` of an instruction that [`Builder::emit`] made.
    pub fn result(&self, inst: Inst, index: usize) -> VReg {
        self.function[inst].operands[index].vreg().expect("emitted definitions are virtual")
    }

    /// Appends `draft` with new registers for its results, narrowing the classes of its operands as needed.
    pub fn emit(&mut self, draft: &Draft) -> Inst {
        let target = self.target();
        let defs = usize::from(target.desc(draft.opcode).defs);
        let mut operands = Operands::new();
        for index in 0..defs {
            let class = target.operand_class(draft.opcode, index).unwrap_or(self.names.gpr);
            operands.push(RegOperand::def(self.function.new_vreg(class)).into());
        }
        for (index, &operand) in (defs..).zip(&draft.operands) {
            let whole = operand.reg().filter(|reg| reg.sub.is_none()).and_then(|reg| reg.reg.virt());
            operands.push(match (whole, target.operand_class(draft.opcode, index)) {
                (Some(mask), Some(class)) if class == self.names.vmv0 => self.route_mask(mask, draft.mask_route),
                (Some(reg), Some(class)) => self.constrain(reg, class).into(),
                _ => operand,
            });
        }
        let mut inst = InstData::build(target, draft.opcode, operands);
        let is_unread = |reg: &&mut RegOperand| reg.is_def() && reg.is_implicit() && reg.reg != self.names.frm.into();
        inst.regs_mut().filter(is_unread).for_each(|reg| reg.flags |= RegFlags::DEAD);
        if draft.reads_frm && !inst.uses().any(|operand| operand.reg == self.names.frm.into()) {
            inst.operands.push(RegOperand::read(self.names.frm).with(RegFlags::IMPLICIT).into());
        }
        inst.flags = draft.flags;
        inst.memory.extend(draft.memory);
        self.push(inst)
    }

    /// `reg` with its class narrowed to fit `class`, or a copy where the two have nothing in common.
    pub fn constrain(&mut self, reg: VReg, class: RegClass) -> VReg {
        let target = self.target();
        let narrow = |own| if target.is_subclass(own, class) { Some(own) } else { target.common_subclass(own, class) };
        match self.function[reg].class().and_then(narrow) {
            Some(common) => {
                self.function[reg].constraint = Constraint::Class(common);
                reg
            }
            None => self.copy(class, reg),
        }
    }

    fn route_mask(&mut self, mask: VReg, route: MaskRoute) -> Operand {
        let operand = match route {
            _ if self.names.masks_are_physical => {
                self.copy_to(self.names.v0, mask);
                self.names.v0.into()
            }
            MaskRoute::Direct => return self.constrain(mask, self.names.vmv0).into(),
            _ => self.copy(self.names.vmv0, mask).into(),
        };
        if let Some(copy) = self.function.last_inst(self.block).filter(|_| route == MaskRoute::CopyEarly) {
            self.hoist_mask_copy(copy, mask);
        }
        operand
    }

    fn hoist_mask_copy(&mut self, copy: Inst, mask: VReg) {
        let function = &self.function;
        let is_obstacle = |operand: &RegOperand| match operand.reg {
            Reg::Virt(reg) => (reg == mask && operand.is_def()) || function[reg].class() == Some(self.names.vmv0),
            // This keeps the copy out of the entry's copies and of call sequences.
            Reg::Phys(reg) => reg == self.names.sp || !function.target().is_reserved(reg),
            Reg::None => false,
        };
        let can_pass = |&inst: &Inst| {
            !function.is_phi(inst)
                && !function.desc(inst).is(InstFlags::CALL | InstFlags::CUSTOM_INSERTER)
                && !function[inst].regs().any(is_obstacle)
        };
        if let Some(before) = function.insts(self.block).rev().skip(1).take_while(can_pass).last() {
            self.function.remove(copy);
            self.function.place(copy, self.block, Some(before));
        }
    }
}

/// Control flow. Every edge gets a branch; [`super::finish`] removes those that fall through.
impl Builder {
    pub fn new_block(&mut self) -> Block {
        self.function.make_block()
    }

    /// Goes on in `block`, which follows all earlier blocks in the layout.
    pub fn enter(&mut self, block: Block) {
        self.function.append_block(block);
        self.block = block;
    }

    pub fn jump(&mut self, to: Block) {
        self.emit(&Draft::new(self.names.jump, [to.into()]));
        self.function[self.block].successors.push(to.into());
    }

    /// `taken_percent` is only a hint to LLVM.
    pub fn branch(&mut self, test: Test, taken: Block, otherwise: Block, taken_percent: Option<u32>) {
        self.emit(&Draft::new(test.opcode, [test.operands[0], test.operands[1], taken.into()]));
        self.emit(&Draft::new(self.names.jump, [otherwise.into()]));
        let certain = 1 << 31;
        let probability = taken_percent.map(|percent| certain / 100 * percent);
        let data = &mut self.function[self.block];
        data.successors.push(Successor { block: taken, probability });
        data.successors.push(Successor { block: otherwise, probability: probability.map(|taken| certain - taken) });
        data.successors_written = probability.is_some();
    }

    /// A PHI at the end of the current block, which must hold only PHIs.
    pub fn phi(&mut self, class: RegClass, inputs: impl IntoIterator<Item = (VReg, Block)>) -> Phi {
        let reg =
            self.generic(Generic::Phi, class, inputs.into_iter().flat_map(|(reg, from)| [reg.into(), from.into()]));
        Phi { reg, inst: self.function.last_inst(self.block).expect("the PHI was just appended") }
    }

    /// Gives `phi` the input `value` from the current block.
    pub fn feed(&mut self, phi: Phi, value: VReg) {
        self.used[value] = true;
        self.function[phi.inst].operands.extend([value.into(), self.block.into()]);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Phi {
    pub reg: VReg,
    inst: Inst,
}
