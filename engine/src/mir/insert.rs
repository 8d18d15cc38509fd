//! How a pass outside this crate adds instructions and registers.

use super::{Block, Function, Inst, InstData, Operand, Reg, RegFlags, RegOperand, VReg};

/// Where a new instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Just before this instruction.
    Before(Inst),
    /// Just after this instruction.
    After(Inst),
    /// After the block's last instruction, even if that is a terminator.
    End(Block),
}

/// An explicit operand of a new instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NewOperand<'a> {
    /// The whole of a virtual register.
    Virtual(VReg),
    /// A physical register, by its name without the `$`, or `noreg`.
    Physical(&'a str),
    /// An integer.
    Immediate(i64),
    /// A branch's target, or where a PHI's input comes from.
    Block(Block),
}

/// Why a function was left as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The target has no opcode of this name.
    #[error("the target has no opcode `{0}`")]
    UnknownOpcode(String),
    /// The target has no physical register of this name.
    #[error("the target has no register `{0}`")]
    UnknownRegister(String),
    /// The target has no register class of this name.
    #[error("the target has no register class `{0}`")]
    UnknownClass(String),
    /// The position names an instruction that was removed.
    #[error("the instruction to insert beside is not in a block")]
    Removed,
}

impl Function {
    /// A new virtual register in the class that MIR calls `class`, such as `gpr` or `vgpr_32`.
    pub fn create_register(&mut self, class: &str) -> Result<VReg, EditError> {
        let class = self.target().class(class).ok_or_else(|| EditError::UnknownClass(class.into()))?;
        Ok(self.new_vreg(class))
    }

    /// Adds an instruction. `operands` are its explicit ones, with its results first, and it gets the
    /// opcode's implicit ones. The virtual registers that it reads lose their kill and dead flags.
    ///
    /// [`verify`](crate::verify()) says whether the operands suit the opcode.
    ///
    /// ```
    /// use mirsmith::NewOperand::{Immediate, Physical, Virtual};
    /// use mirsmith::{Module, Position, Target};
    ///
    /// let text = "name: f\nbody: |\n  bb.0:\n    PseudoRET";
    /// let mut module = Module::parse(text, Target::new("riscv64", "", "", 22)?)?;
    /// let function = &mut module.functions_mut()[0];
    /// let exit = function.all_insts().next().unwrap();
    /// let five = function.create_register("gpr")?;
    /// let operands = [Virtual(five), Physical("x0"), Immediate(5)];
    /// let inst = function.insert_inst(Position::Before(exit), "ADDI", &operands)?;
    /// assert_eq!(function.inst_text(inst), "%0:gpr = ADDI $x0, 5");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn insert_inst(&mut self, at: Position, opcode: &str, operands: &[NewOperand]) -> Result<Inst, EditError> {
        let target = self.target();
        let opcode = target.opcode(opcode).ok_or_else(|| EditError::UnknownOpcode(opcode.into()))?;
        let (block, before) = match at {
            Position::Before(inst) => (self.block_of(inst), Some(inst)),
            Position::After(inst) => (self.block_of(inst), self.next_inst(inst)),
            Position::End(block) => (Some(block), None),
        };
        let block = block.ok_or(EditError::Removed)?;
        let operand = |(index, operand): (usize, &NewOperand)| {
            let reg = match *operand {
                NewOperand::Immediate(value) => return Ok(Operand::Imm(value)),
                NewOperand::Block(block) => return Ok(Operand::Block(block)),
                NewOperand::Virtual(reg) => Reg::Virt(reg),
                NewOperand::Physical("noreg") => Reg::None,
                NewOperand::Physical(name) => {
                    target.reg(name).ok_or_else(|| EditError::UnknownRegister(name.into()))?.into()
                }
            };
            let is_result = index < usize::from(target.desc(opcode).defs);
            Ok(if is_result { RegOperand::def(reg) } else { RegOperand::read(reg) }.into())
        };
        let operands = operands.iter().enumerate().map(operand).collect::<Result<Vec<_>, _>>()?;
        let mut data = InstData::build(target, opcode, operands);
        data.bundled = before.is_some_and(|next| self[next].bundled);
        data.uses().filter_map(|operand| operand.reg.virt()).for_each(|reg| self.extend_live_range(reg));
        Ok(self.insert(block, before, data))
    }

    /// Drops the flags that say where `reg` stops being live.
    pub(super) fn extend_live_range(&mut self, reg: VReg) {
        let operands = self.insts.values_mut().flat_map(|inst| inst.regs_mut());
        operands
            .filter(|operand| operand.reg == Reg::Virt(reg))
            .for_each(|operand| operand.flags -= RegFlags::KILL | RegFlags::DEAD);
    }
}
