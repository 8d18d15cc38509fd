//! What a pass outside this crate can read and change in an instruction.

use super::{Block, Function, Inst, Operand, Reg, VReg};

impl Function {
    /// How many operands `inst` has: its results first, its implicit operands last.
    pub fn operand_count(&self, inst: Inst) -> usize {
        self[inst].operands.len()
    }

    /// Operand `index` of `inst`, if it is an integer.
    pub fn immediate(&self, inst: Inst, index: usize) -> Option<i64> {
        self[inst].imm(index)
    }

    /// Operand `index` of `inst`, if it is the whole of a virtual register.
    pub fn virtual_register(&self, inst: Inst, index: usize) -> Option<VReg> {
        self[inst].reg(index).filter(|operand| operand.sub.is_none())?.reg.virt()
    }

    /// Operand `index` of `inst`, if it is a physical register: its name without the `$`.
    pub fn physical_register(&self, inst: Inst, index: usize) -> Option<&'static str> {
        Some(self.target().reg_name(self[inst].reg(index)?.reg.phys()?))
    }

    /// Operand `index` of `inst`, if it is a block.
    pub fn block_operand(&self, inst: Inst, index: usize) -> Option<Block> {
        self[inst].operands.get(index)?.block()
    }

    /// The name of the register's class. A GlobalISel register may have none.
    pub fn register_class(&self, reg: VReg) -> Option<&'static str> {
        Some(self.target().class_name(self[reg].class()?))
    }

    /// Makes operand `index` of `inst` an integer.
    ///
    /// # Panics
    ///
    /// If there is no such operand.
    pub fn set_immediate(&mut self, inst: Inst, index: usize, value: i64) {
        self[inst].operands[index] = Operand::Imm(value);
    }

    /// Gives `inst` the opcode `name` and leaves its operands. Says whether the target has that opcode.
    pub fn set_opcode(&mut self, inst: Inst, name: &str) -> bool {
        self.target().opcode(name).map(|opcode| self[inst].opcode = opcode).is_some()
    }

    /// Makes every reader of `old` read `new`, narrows the class of `new` to suit, and drops its
    /// kill and dead flags. Changes nothing and says so if the two classes have no common subclass.
    pub fn substitute(&mut self, old: VReg, new: VReg) -> bool {
        let classes = self[old].class().zip(self[new].class());
        let Some(class) = classes.and_then(|(old, new)| self.target().common_subclass(old, new)) else { return false };
        self[new].constraint = super::Constraint::Class(class);
        for operand in self.insts.values_mut().flat_map(|inst| inst.regs_mut()) {
            if operand.is_use() && operand.reg == Reg::Virt(old) {
                operand.reg = Reg::Virt(new);
            }
        }
        self.extend_live_range(new);
        true
    }
}
