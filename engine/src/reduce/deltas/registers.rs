//! Shortens the `registers:` list. A register in the code gets its class where it is defined.

use rustc_hash::FxHashSet;

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Reg, VReg};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "registers",
    summary: "removes entries of `registers:` and their target flags",
    steps: &[Step::exact(undeclare), Step::guess(remove_flags)],
};

fn undeclare(f: &mut Function, chunk: &mut Chunk) {
    let hints = f.vregs().filter_map(|reg| f[reg].hint.and_then(Reg::virt));
    let mut named_outside: FxHashSet<_> = hints.chain(f.header.live_ins.iter().filter_map(|pair| pair.1)).collect();
    for operand in f.all_insts().flat_map(|inst| f[inst].regs()) {
        operand.reg.virt().into_iter().for_each(|reg| _ = named_outside.remove(&reg));
    }
    let is_plain = |reg: VReg| f[reg].declared && f[reg].hint.is_none() && f[reg].flags.is_none();
    for reg in chunk.select(f.vregs().filter(|&reg| is_plain(reg) && !named_outside.contains(&reg))) {
        f[reg].declared = false;
    }
}

fn remove_flags(f: &mut Function, chunk: &mut Chunk) {
    for reg in chunk.select(f.vregs().filter(|&reg| f[reg].flags.is_some())) {
        f[reg].flags = None;
    }
}
