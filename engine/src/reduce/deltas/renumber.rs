//! Gives blocks and virtual registers the numbers that llc would print.

use cranelift_entity::SecondaryMap;

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, VReg, VRegName};
use crate::reduce::edit::carried;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "renumber",
    summary: "numbers blocks and virtual registers from 0, in order",
    steps: &[Step::exact(renumber_registers), Step::exact(renumber_blocks)],
};

/// How many blocks and registers this pass would rename.
pub(in crate::reduce) fn misnumbered(f: &Function) -> usize {
    let blocks = f.blocks().iter().zip(0..).filter(|&(&block, number)| f[block].number != number).count();
    blocks + in_order(f).into_iter().zip(0..).filter(|&(reg, number)| f[reg].name != VRegName::Number(number)).count()
}

/// The registers that the code defines, then those that it only reads.
fn in_order(f: &Function) -> Vec<VReg> {
    let operands = f.all_insts().flat_map(|inst| f[inst].defs()).chain(f.all_insts().flat_map(|inst| f[inst].uses()));
    let mut seen = SecondaryMap::<VReg, bool>::with_capacity(f.vregs().len());
    operands.filter_map(|operand| operand.reg.virt()).filter(|&reg| !std::mem::replace(&mut seen[reg], true)).collect()
}

fn renumber_registers(f: &mut Function, chunk: &mut Chunk) {
    if !chunk.take() {
        return;
    }
    let mut numbers = SecondaryMap::<VReg, Option<u32>>::new();
    let mut next = 0..;
    for reg in in_order(f).into_iter().chain(f.vregs()) {
        numbers[reg] = numbers[reg].or_else(|| next.next());
        f[reg].name = VRegName::Number(numbers[reg].unwrap_or(0));
    }
}

fn renumber_blocks(f: &mut Function, chunk: &mut Chunk) {
    if !chunk.take() {
        return;
    }
    let numbers = f.blocks().iter().map(|&block| f[block].number).zip(0..).collect();
    carried::renumber_blocks(f, &numbers);
    f.blocks().to_vec().into_iter().zip(0..).for_each(|(block, number)| f[block].number = number);
}
