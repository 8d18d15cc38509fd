//! Makes custom register masks preserve less. Named masks are never touched.
//!
//! The new mask is a subset of the old one and a new entry of the function, so no other operand
//! and no other candidate sees the change.

use super::{Chunk, DeltaPass, Step};
use crate::faults;
use crate::mir::{Function, Operand, RegMask};
use crate::target::PhysReg;

pub(in crate::reduce) static PASS: DeltaPass = DeltaPass {
    name: "register-masks",
    summary: "removes registers from custom masks: all aliases of a unit at once, then one by one",
    steps: &[Step::guess(remove_units), Step::guess(remove_registers)],
};

fn remove_units(f: &mut Function, chunk: &mut Chunk) {
    let target = f.target();
    shrink(f, |preserved| {
        let mut units: Vec<_> = preserved.iter().flat_map(|&reg| target.units(reg)).collect();
        units.sort_unstable();
        units.dedup();
        let lost = chunk.select(units);
        preserved.iter().copied().filter(|&reg| target.units(reg).all(|u| lost.binary_search(&u).is_err())).collect()
    });
}

fn remove_registers(f: &mut Function, chunk: &mut Chunk) {
    let target = f.target();
    shrink(f, |preserved| {
        if faults::planted("reduce-mask-test-without-and") {
            let word_shifted =
                |reg: PhysReg| preserved.iter().any(|&set| set >= reg && set.index() / 32 == reg.index() / 32);
            return target.regs().filter(|&reg| word_shifted(reg) && !chunk.take()).collect();
        }
        preserved.iter().copied().filter(|_| !chunk.take()).collect()
    });
}

fn shrink(f: &mut Function, mut keep: impl FnMut(&[PhysReg]) -> Vec<PhysReg>) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        for index in 0..f[inst].operands.len() {
            if let Operand::Mask(RegMask::Custom(mask)) = f[inst].operands[index] {
                let kept = keep(&f[mask]);
                f[inst].operands[index] = Operand::Mask(RegMask::Custom(f.add_mask(kept)));
            }
        }
    }
}
