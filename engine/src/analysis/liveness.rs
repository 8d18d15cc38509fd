//! Which virtual registers are live at the ends of each block.
//!
//! A register is live where some path reads it before it is wholly defined; a definition of a part
//! reads it, unless marked `undef`. A PHI reads each input at the end of its predecessor, so
//! neither its inputs nor its result are live into its block. A register that is live into the
//! entry is read without a definition on some path.
//!
//! Each register is followed backwards from its reads, so the cost is the size of the answer.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use super::groups::Groups;
use crate::mir::{Block, Function, VReg};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Liveness {
    live_in: Groups<Block, VReg>,
    live_out: Groups<Block, VReg>,
}

/// What one block says about one register.
#[derive(Clone, Copy)]
enum Fact {
    Defines,
    ReadsOnEntry,
    ReadsOnExit,
}

/// The last register for which a block was found to do each thing.
#[derive(Clone, Default)]
struct Marks {
    defines: Option<VReg>,
    live_in: Option<VReg>,
    live_out: Option<VReg>,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Liveness {
        let facts = facts(function);
        let mut marks = SecondaryMap::<Block, Marks>::with_capacity(function.block_capacity());
        let (mut live_in, mut live_out, mut stack) = (Vec::new(), Vec::new(), Vec::new());
        for reg in function.vregs() {
            for &(block, fact) in &facts[reg] {
                match fact {
                    Fact::Defines => marks[block].defines = Some(reg),
                    _ => stack.push((block, fact)),
                }
            }
            while let Some((block, fact)) = stack.pop() {
                let marks = &mut marks[block];
                if matches!(fact, Fact::ReadsOnExit) {
                    if marks.live_out.replace(reg) != Some(reg) {
                        live_out.push((block, reg));
                    }
                    if marks.defines == Some(reg) {
                        continue;
                    }
                }
                if marks.live_in.replace(reg) != Some(reg) {
                    live_in.push((block, reg));
                    stack.extend(cfg.predecessors(block).iter().map(|&from| (from, Fact::ReadsOnExit)));
                }
            }
        }
        Liveness { live_in: Groups::new(&live_in), live_out: Groups::new(&live_out) }
    }

    /// In ascending order.
    pub fn live_in(&self, block: Block) -> &[VReg] {
        &self.live_in[block]
    }

    /// In ascending order.
    pub fn live_out(&self, block: Block) -> &[VReg] {
        &self.live_out[block]
    }
}

fn facts(function: &Function) -> Groups<VReg, (Block, Fact)> {
    let mut facts = Vec::with_capacity(2 * function.inst_capacity());
    let mut defined_in = SecondaryMap::<VReg, Option<Block>>::with_capacity(function.vregs().len());
    for &block in function.blocks() {
        for inst in function.insts(block).filter(|&inst| !function.is_debug(inst)) {
            let data = &function[inst];
            if function.is_phi(inst) {
                let inputs = data.phi_inputs().filter(|(input, _)| input.reads());
                facts.extend(inputs.filter_map(|(input, from)| Some((input.reg.virt()?, (from, Fact::ReadsOnExit)))));
            } else {
                let read = data.regs().filter(|operand| operand.reads()).filter_map(|operand| operand.reg.virt());
                let exposed = read.filter(|&reg| defined_in[reg] != Some(block));
                facts.extend(exposed.map(|reg| (reg, (block, Fact::ReadsOnEntry))));
            }
            for reg in data.defs().filter_map(|def| def.reg.virt()) {
                defined_in[reg] = Some(block);
                facts.push((reg, (block, Fact::Defines)));
            }
        }
    }
    Groups::new(&facts)
}
