//! The plain ways to add an AMDGPU instruction or a block.

use super::Generator;
use super::names::{Names, Op};
use super::values::{Kind, Value};
use crate::generate::builder::def;
use crate::mir::{Block, Inst, InstData, Operand};
use crate::target::{Opcode, PhysReg, RegClass};

impl Names {
    /// An instruction with the implicit operands of its opcode, as llc has them after reading it.
    pub fn inst(&self, opcode: Opcode, explicit: impl IntoIterator<Item = Operand>) -> InstData {
        let mut inst = InstData::build(self.target, opcode, explicit);
        self.narrow_vcc(&mut inst);
        inst
    }

    /// LLVM's tables say `$vcc` also where a wave has only `$vcc_lo`.
    pub fn narrow_vcc(&self, inst: &mut InstData) {
        for operand in inst.regs_mut().filter(|operand| operand.is_implicit()) {
            if operand.reg == self.whole_vcc.into() {
                operand.reg = self.vcc.into();
            }
        }
    }
}

impl Generator<'_, '_> {
    pub fn class(&self, kind: Kind) -> RegClass {
        if kind == Kind::Mask { self.mask_class } else { self.names.class(kind) }
    }

    pub fn new_value(&mut self, kind: Kind) -> Value {
        Value::new(self.builder.new_vreg(self.class(kind)), kind)
    }

    pub fn append(&mut self, inst: InstData) -> Inst {
        self.scc_is_set &= !inst.defs().any(|def| def.reg == self.names.scc.into());
        self.builder.push(inst)
    }

    pub fn emit(&mut self, op: Op, explicit: impl IntoIterator<Item = Operand>) -> Inst {
        self.append(self.inst(op, explicit))
    }

    /// What [`Generator::emit`] would append.
    pub fn inst(&self, op: Op, explicit: impl IntoIterator<Item = Operand>) -> InstData {
        self.names.inst(self.names.opcode(op), explicit)
    }

    /// Emits an instruction whose first operand is a new value.
    pub fn define(&mut self, kind: Kind, op: Op, sources: impl IntoIterator<Item = Operand>) -> Value {
        let allowed = self.names.target.operand_class(self.names.opcode(op), 0);
        let value = Value::new(self.builder.new_vreg(self.narrowed_class(kind, allowed)), kind);
        self.emit(op, [def(value.reg)].into_iter().chain(sources));
        value
    }

    /// The class for a value of `kind` that an operand of class `allowed` accepts.
    pub fn narrowed_class(&self, kind: Kind, allowed: Option<RegClass>) -> RegClass {
        let (target, class) = (self.names.target, self.class(kind));
        match allowed {
            Some(allowed) if !target.is_subclass(class, allowed) => {
                let mut candidates = target.subclasses(allowed).filter(|&class| target.is_allocatable(class));
                let common = candidates.clone().find(|&candidate| target.is_subclass(candidate, class));
                common.or(candidates.next()).unwrap_or(allowed)
            }
            _ => class,
        }
    }

    /// The copy of live-in register `reg`.
    pub fn input(&mut self, reg: PhysReg, kind: Kind) -> Value {
        Value::new(self.builder.argument(reg, self.class(kind)), kind)
    }

    /// Ends the current block, with a jump to `next` unless that is `block`, and goes on in `block`.
    pub fn continue_in(&mut self, block: Block, next: Option<Block>) {
        // Instruction selection spells out the second half of a two-way branch.
        let branches = self.builder.last_inst().is_some_and(|last| self.builder.function().is_terminator(last));
        if let Some(next) = next.filter(|&next| next != block || branches) {
            self.emit(Op::Branch, [next.into()]);
        }
        self.builder.fall_into(block);
        self.scc_is_set = false;
    }

    /// Goes on in a new block that the current one leads to.
    pub fn next_block(&mut self) -> Block {
        let block = self.builder.new_block();
        self.continue_in(block, Some(block));
        block
    }
}
