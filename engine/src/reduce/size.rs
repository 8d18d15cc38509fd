//! The order in which one module is simpler than another.

use cranelift_entity::SecondaryMap;

use super::deltas::renumber;
use super::edit::sources;
use crate::mir::{Function, Module, Operand, VReg};
use crate::target::Generic;

/// Compared field by field. Only a smaller candidate is tested, so every reduction ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Size {
    functions: usize,
    blocks: usize,
    edges: usize,
    /// One with several virtual results counts once for each.
    instructions: usize,
    /// The same, weighted: a placeholder is simpler than an argument, and that than anything else.
    work: usize,
    operands: usize,
    reads: usize,
    /// The sum, over all reads, of how far into the function the value is defined.
    lateness: usize,
    immediates: usize,
    misnumbered: usize,
    /// YAML keys and references to IR, whose removal need not shorten the text.
    annotations: usize,
    bytes: usize,
}

impl Size {
    /// `text` is the module as printed.
    pub fn of(module: &Module, text: &str) -> Size {
        let annotations = text.matches("%ir").count();
        let mut size = Size { functions: module.functions.len(), annotations, bytes: text.len(), ..Size::default() };
        module.functions.iter().for_each(|function| size.add(function));
        size
    }

    fn add(&mut self, f: &Function) {
        self.blocks += f.blocks().len();
        self.edges += f.blocks().iter().map(|&block| f.successors(block).len()).sum::<usize>();
        self.misnumbered += renumber::misnumbered(f);
        self.annotations += f.header.fields().map(|field| field.1.matches(':').count()).sum::<usize>();

        let leading = sources::leading(f).count();
        let mut defined_at = SecondaryMap::<VReg, Option<usize>>::with_capacity(f.vregs().len());
        for (position, inst) in f.all_insts().enumerate() {
            let results = f[inst].defs().filter_map(|def| def.reg.virt());
            let weight = results.clone().count().max(1);
            results.for_each(|reg| _ = defined_at[reg].get_or_insert(position));
            self.instructions += weight;
            self.work += match (sources::is_placeholder(f, inst), position < leading) {
                (true, true) => 0,
                (true, false) => 1,
                (false, true) => 2,
                // Below other instructions, so that a PHI may become one.
                (false, false) if f.generic(inst) == Some(Generic::Copy) => 3,
                (false, false) => 4 * weight,
            };
            self.operands += f[inst].operands.len();
            let rank = |value| if matches!(value, 0 | 1) { value as usize } else { 2 };
            self.immediates += f[inst].operands.iter().filter_map(Operand::imm).map(rank).sum::<usize>();
        }
        for read in f.all_insts().flat_map(|inst| f[inst].regs()).filter(|operand| operand.reads()) {
            self.reads += 1;
            self.lateness += read.reg.virt().and_then(|reg| defined_at[reg]).unwrap_or(0);
        }
    }
}
