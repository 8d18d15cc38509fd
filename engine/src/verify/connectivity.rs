//! Registers whose live range falls into unrelated pieces.
//!
//! Live intervals need each register to be one piece. Two definitions belong together when they
//! reach a common read, or when the second instruction also reads the first one's value.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::checker::{bundle_members, bundles};
use crate::analysis::Cfg;
use crate::mir::{Block, Function, Inst, VReg};

/// The registers that have more than one piece, in ascending order.
///
/// That is an error only after a pass that preserves live intervals.
pub(crate) fn disconnected_registers(function: &Function) -> Vec<VReg> {
    let mut def_counts = SecondaryMap::<VReg, u32>::with_capacity(function.vregs().len());
    for reg in function.all_insts().flat_map(|inst| function[inst].defs()).filter_map(|def| def.reg.virt()) {
        def_counts[reg] += 1;
    }
    if def_counts.values().all(|&count| count < 2) {
        return Vec::new();
    }

    let mut values = Values::default();
    let mut defs = Vec::new();
    for &block in function.blocks() {
        for head in bundles(function, block) {
            let members = bundle_members(function, head).filter(|&inst| !function.is_debug(inst));
            let operands = members.flat_map(|inst| function[inst].regs());
            let operands = operands.filter_map(|operand| Some((operand.reg.virt()?, operand)));
            let operands = operands.filter(|&(reg, _)| def_counts[reg] > 1);
            for (reg, _) in operands.clone().filter(|(_, operand)| operand.reads()) {
                let value = values.current(block, reg);
                values.touched[reg] = Some((head, value));
            }
            for (reg, _) in operands.filter(|(_, operand)| operand.is_def()) {
                let continued = values.touched[reg].filter(|touch| touch.0 == head).map(|touch| touch.1);
                let value = continued.unwrap_or_else(|| values.fresh());
                values.touched[reg] = Some((head, value));
                values.at_end.insert((block, reg), value);
                defs.push((reg, value));
            }
        }
    }
    let cfg = Cfg::new(function);
    while let Some((block, reg, value)) = values.live_ins.pop() {
        for &predecessor in cfg.predecessors(block) {
            let incoming = values.current(predecessor, reg);
            values.join(value, incoming);
        }
    }

    let mut pieces: Vec<_> = defs.into_iter().map(|(reg, value)| (reg, values.root(value))).collect();
    pieces.sort_unstable();
    pieces.dedup();
    pieces.chunk_by(|a, b| a.0 == b.0).filter(|pieces| pieces.len() > 1).map(|pieces| pieces[0].0).collect()
}

/// The values of all registers, in sets that are known to be connected.
#[derive(Default)]
struct Values {
    parents: Vec<usize>,
    /// The value at the end of a block, or as far as the scan has come.
    at_end: FxHashMap<(Block, VReg), usize>,
    /// The values that enter a block, and are yet to be joined to those that leave its predecessors.
    live_ins: Vec<(Block, VReg, usize)>,
    /// The latest bundle that read or wrote each register, with the value.
    touched: SecondaryMap<VReg, Option<(Inst, usize)>>,
}

impl Values {
    fn fresh(&mut self) -> usize {
        self.parents.push(self.parents.len());
        self.parents.len() - 1
    }

    fn current(&mut self, block: Block, reg: VReg) -> usize {
        self.at_end.get(&(block, reg)).copied().unwrap_or_else(|| {
            let value = self.fresh();
            self.at_end.insert((block, reg), value);
            self.live_ins.push((block, reg, value));
            value
        })
    }

    fn root(&mut self, mut value: usize) -> usize {
        while self.parents[value] != value {
            self.parents[value] = self.parents[self.parents[value]];
            value = self.parents[value];
        }
        value
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
    }
}
