//! Removes live-in registers.

use rustc_hash::FxHashSet;

use super::{Chunk, DeltaPass, Step};
use crate::analysis::Cfg;
use crate::mir::{Block, Function, RegFlags};
use crate::reduce::edit::bundle;
use crate::target::{PhysReg, RegUnit};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "live-ins",
    summary: "removes live-ins that nothing reads, and the function's `liveins:`",
    steps: &[Step::exact(remove_from_function), Step::exact(remove_unread)],
};

fn remove_from_function(f: &mut Function, chunk: &mut Chunk) {
    f.header.live_ins.retain(|_| !chunk.take());
}

/// A site is a register, in all blocks that do not need it.
fn remove_unread(f: &mut Function, chunk: &mut Chunk) {
    let (target, needed) = (f.target(), needed_on_entry(f));
    let is_unread = |block, reg: PhysReg| !target.units(reg).any(|unit| needed.contains(&(block, unit)));
    let listed = f.blocks().iter().flat_map(|&block| f[block].live_ins.iter().map(move |live| (block, live.reg)));
    let mut regs: Vec<_> = listed.filter(|&(block, reg)| is_unread(block, reg)).map(|(_, reg)| reg).collect();
    regs.sort_unstable();
    regs.dedup();
    let regs = chunk.select(regs);
    for block in f.blocks().to_vec() {
        f[block].live_ins.retain(|live| regs.binary_search(&live.reg).is_err() || !is_unread(block, live.reg));
    }
}

/// The units that some path from the start of a block reads before it writes them.
fn needed_on_entry(f: &Function) -> FxHashSet<(Block, RegUnit)> {
    let target = f.target();
    let (mut written, mut pending) = (FxHashSet::default(), Vec::new());
    for &block in f.blocks() {
        for head in f.insts(block).filter(|&inst| !f[inst].bundled && !f.is_debug(inst)) {
            let operands = bundle(f, head).flat_map(|inst| f[inst].regs());
            let units = |reg: Option<PhysReg>| reg.into_iter().flat_map(|reg| target.units(reg)).map(|u| (block, u));
            let read = operands.clone().filter(|operand| operand.reads()).flat_map(|operand| units(operand.reg.phys()));
            pending.extend(read.filter(|unit| !written.contains(unit)));
            written.extend(operands.filter(|operand| operand.has(RegFlags::DEF)).flat_map(|def| units(def.reg.phys())));
        }
    }
    let (cfg, mut needed) = (Cfg::new(f), FxHashSet::default());
    while let Some((block, unit)) = pending.pop() {
        if needed.insert((block, unit)) {
            pending.extend(cfg.predecessors(block).iter().map(|&from| (from, unit)).filter(|at| !written.contains(at)));
        }
    }
    needed
}
