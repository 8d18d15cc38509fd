//! Moves a function to another target's tables, name by name.

use super::{Constraint, Function, InstData, Operand, Reg, RegMask};
use crate::target::{Opcode, PhysReg, Target};

impl Function {
    /// The same text in a file for `target`, or the name that `target` lacks. `opcode` may choose another opcode.
    pub(crate) fn retargeted(
        &self,
        target: Target,
        opcode: impl Fn(&InstData) -> Option<Opcode>,
    ) -> Result<Function, String> {
        let names = Names { from: self.target(), to: target };
        let mut moved = self.clone();
        moved.set_file_target(target);
        for mask in moved.masks.values_mut() {
            mask.iter_mut().try_for_each(|reg| names.phys(reg))?;
            mask.sort_unstable();
        }
        moved.header.live_ins.iter_mut().try_for_each(|live_in| names.phys(&mut live_in.0))?;
        for reg in self.vregs() {
            if let Constraint::Class(class) = &mut moved[reg].constraint {
                *class = names.find(names.from.class_name(*class), Target::class)?;
            }
            moved[reg].hint.iter_mut().try_for_each(|hint| names.reg(hint))?;
        }
        for &block in self.blocks() {
            moved[block].live_ins.iter_mut().try_for_each(|live_in| names.phys(&mut live_in.reg))?;
        }
        for inst in self.all_insts() {
            moved[inst].opcode =
                opcode(&self[inst]).map_or_else(|| names.find(self.opcode_name(inst), Target::opcode), Ok)?;
            moved[inst].operands.iter_mut().try_for_each(|operand| names.operand(operand))?;
        }
        Ok(moved)
    }
}

struct Names {
    from: Target,
    to: Target,
}

impl Names {
    fn find<T>(&self, name: &str, look_up: fn(Target, &str) -> Option<T>) -> Result<T, String> {
        look_up(self.to, name).ok_or_else(|| format!("LLVM {} has no `{name}`", self.to.llvm()))
    }

    fn phys(&self, reg: &mut PhysReg) -> Result<(), String> {
        self.find(self.from.reg_name(*reg), Target::reg).map(|found| *reg = found)
    }

    fn reg(&self, reg: &mut Reg) -> Result<(), String> {
        if let Reg::Phys(reg) = reg { self.phys(reg) } else { Ok(()) }
    }

    fn operand(&self, operand: &mut Operand) -> Result<(), String> {
        let sub = |index| self.find(self.from.sub_index_name(index), Target::sub_index);
        match operand {
            Operand::Reg(operand) => {
                self.reg(&mut operand.reg)?;
                operand.sub = operand.sub.map(sub).transpose()?;
            }
            Operand::SubIndex(index) => *index = sub(*index)?,
            Operand::Mask(RegMask::Named(mask)) => *mask = self.find(self.from.mask_name(*mask), Target::mask)?,
            _ => {}
        }
        Ok(())
    }
}
