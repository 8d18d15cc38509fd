//! Cuts instructions off from the values they read.

use super::{Chunk, DeltaPass, Step, implicit_operands};
use crate::mir::{Function, Reg, RegFlags, RegOperand};
use crate::reduce::edit::is_in_bundle;
use crate::target::InstFlags;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "register-uses",
    summary: "marks uses undef, and removes extra implicit ones",
    steps: &[Step::exact(undefine)],
};

fn undefine(f: &mut Function, chunk: &mut Chunk) {
    // GlobalISel has no `undef` operands.
    let can_be_undef = |f: &Function, operand: &RegOperand| match operand.reg {
        Reg::None => false,
        Reg::Phys(reg) => !f.target().is_reserved(reg),
        Reg::Virt(reg) => f[reg].class().is_some() && f[reg].ty.is_none(),
    };
    let insts = f.all_insts().filter(|&i| !f.desc(i).is(InstFlags::GENERIC) && !f.is_debug(i) && !is_in_bundle(f, i));
    for inst in insts.collect::<Vec<_>>() {
        let mut extra = implicit_operands::extra(f, inst);
        extra.retain(|&index| f[inst].reg(index).is_some_and(RegOperand::is_use));
        let is_site = |index: &usize| {
            extra.contains(index) || f[inst].reg(*index).is_some_and(|read| read.reads() && can_be_undef(f, read))
        };
        for index in chunk.select((0..f[inst].operands.len()).filter(is_site)).into_iter().rev() {
            if extra.contains(&index) {
                f[inst].operands.remove(index);
            } else if let Some(operand) = f[inst].operands[index].reg_mut() {
                operand.flags = (operand.flags | RegFlags::UNDEF) - RegFlags::KILL;
            }
        }
    }
}
