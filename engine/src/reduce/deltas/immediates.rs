//! Makes the immediates of target instructions 0, or else 1.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Inst};
use crate::reduce::edit::adjusts_call_frame;
use crate::target::{Arch, InstFlags};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "immediates",
    summary: "replaces immediates by 0 or 1",
    steps: &[Step::guess(|f, chunk| replace(f, chunk, 0)), Step::guess(|f, chunk| replace(f, chunk, 1))],
};

fn replace(f: &mut Function, chunk: &mut Chunk, simple: i64) {
    // The immediates of target-independent opcodes describe their other operands.
    let is_free = |&inst: &Inst| {
        f.generic(inst).is_none()
            && !f.desc(inst).is(InstFlags::GENERIC | InstFlags::VARIADIC)
            && !adjusts_call_frame(f, inst)
    };
    for inst in f.all_insts().filter(is_free).collect::<Vec<_>>() {
        let fixed = element_type(f, inst);
        let is_site =
            |&index: &usize| Some(index) != fixed && f[inst].imm(index).is_some_and(|v| !(0..=simple).contains(&v));
        for index in chunk.select((0..f[inst].operands.len()).filter(is_site)) {
            f[inst].operands[index] = simple.into();
        }
    }
}

/// The SEW or `vtype` operand of a RISC-V vector pseudo, which has to agree with the code around it.
fn element_type(f: &Function, inst: Inst) -> Option<usize> {
    let (name, count) = (f.opcode_name(inst), f.desc(inst).operands.len());
    if f.target().arch() != Arch::Riscv || !name.starts_with("PseudoV") {
        None
    } else if name.starts_with("PseudoVSET") {
        count.checked_sub(1)
    } else {
        // It follows the AVL, which is the last operand that can be a register.
        (0..count).rfind(|&index| f.target().operand_class(f[inst].opcode, index).is_some()).map(|avl| avl + 1)
    }
}
