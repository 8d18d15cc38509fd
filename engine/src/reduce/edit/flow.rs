//! Changes to blocks and edges.
//!
//! Edges are only ever removed, contracted or moved to a dominated block, so a definition that dominated a use still does.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Cascade, Edit, Fill, carried, is_in_bundle, structure, transfers_control};
use crate::analysis::Cfg;
use crate::faults;
use crate::mir::{Block, Function, Inst, InstData, Operand, Operands, Property};
use crate::target::{Arch, Generic, InstFlags};

/// Whether the edges out of `block` are all the work of plain terminators.
pub(in crate::reduce) fn has_plain_end(f: &Function, block: Block) -> bool {
    f.insts(block).filter(|&inst| transfers_control(f, inst)).all(|i| f.is_terminator(i) && !is_in_bundle(f, i))
}

/// Where `inst` goes, if it is an unconditional direct branch and nothing else.
pub(in crate::reduce) fn jump_target(f: &Function, inst: Inst) -> Option<Block> {
    let is_jump = f.desc(inst).flags.contains(InstFlags::BRANCH | InstFlags::BARRIER) && !f[inst].bundled;
    if let ([Operand::Block(target)], true) = (f[inst].explicit(), is_jump) { Some(*target) } else { None }
}

pub(in crate::reduce) struct FlowEdit<'a> {
    edit: Edit<'a>,
    /// Where control goes from the end of each block, whatever the layout will be.
    fallthrough: SecondaryMap<Block, Option<Block>>,
    /// The block that took over the outgoing edges of each absorbed one.
    absorbed_by: SecondaryMap<Block, Option<Block>>,
    /// The entry, and the blocks that stay although it does not reach them.
    roots: SecondaryMap<Block, bool>,
    removed_branches: Vec<(Block, Inst)>,
}

impl<'a> FlowEdit<'a> {
    pub fn new(f: &'a mut Function, cascade: Cascade) -> FlowEdit<'a> {
        let cfg = Cfg::new(f);
        let (mut fallthrough, mut roots) = (SecondaryMap::new(), SecondaryMap::new());
        for &block in f.blocks() {
            let next = f.next_block(block).filter(|&next| f.successors(block).any(|successor| successor == next));
            fallthrough[block] = next.filter(|_| f.falls_through(block));
            roots[block] = f.entry() == Some(block) || !cfg.is_reachable(block);
        }
        let edit = Edit::new(f, Fill::Defined, cascade);
        FlowEdit { edit, fallthrough, absorbed_by: SecondaryMap::new(), roots, removed_branches: Vec::new() }
    }

    /// Lets an unreachable block go, unless one that stays leads to it.
    pub fn release(&mut self, block: Block) {
        self.roots[block] = false;
    }

    /// Makes `block` always go to `successor`, or without one, return.
    pub fn redirect(&mut self, block: Block, successor: Option<Block>) {
        let f = &*self.edit.f;
        for inst in f.insts(block).filter(|&inst| transfers_control(f, inst)).collect::<Vec<_>>() {
            self.edit.remove(inst);
            self.removed_branches.push((block, inst));
        }
        let f = &mut *self.edit.f;
        f[block].successors = successor.into_iter().map(Into::into).collect();
        self.fallthrough[block] = successor;
        if successor.is_none() {
            match f.target().arch() {
                Arch::Amdgpu => append(f, block, "S_ENDPGM", Some(0.into())),
                Arch::Riscv => append(f, block, "PseudoRET", None),
            }
        }
    }

    /// Makes `latch`, which `exiting` dominates, leave the loop for `exit` in its place.
    pub fn move_exit(&mut self, exiting: Block, latch: Block, exit: Block) {
        self.redirect(latch, Some(exit));
        // Whatever is read after the loop now lives through the rest of its body.
        self.edit.f.vregs().for_each(|reg| self.edit.extend(reg));
        self.recheck_live_ins(exit);
        let f = &mut *self.edit.f;
        for phi in f.phis(exit).collect::<Vec<_>>() {
            f[phi]
                .operands
                .iter_mut()
                .filter(|from| from.block() == Some(exiting))
                .for_each(|from| *from = latch.into());
        }
    }

    fn recheck_live_ins(&mut self, block: Block) {
        for live_in in self.edit.f[block].live_ins.clone() {
            self.edit.recheck(live_in.reg);
        }
    }

    fn current(&self, mut block: Block) -> Block {
        while let Some(next) = self.absorbed_by[block] {
            block = next;
        }
        block
    }

    /// Appends `block` to its only predecessor, which has no other successor.
    pub fn merge(&mut self, predecessor: Block, block: Block) {
        let into = self.current(predecessor);
        let f = &mut *self.edit.f;
        f.last_inst(into).filter(|&last| jump_target(f, last).is_some()).into_iter().for_each(|jump| f.remove(jump));
        for inst in f.insts(block).collect::<Vec<_>>() {
            if f.is_phi(inst) {
                f[inst].opcode = f.target().generic_opcode(Generic::Copy);
                f[inst].operands.truncate(2);
            }
            f.remove(inst);
            f.place(inst, into, None);
        }
        f[into].successors = std::mem::take(&mut f[block].successors);
        self.recheck_live_ins(block);
        self.fallthrough[into] = self.fallthrough[block];
        self.absorbed_by[block] = Some(into);
    }

    /// Leads the only edge into the empty `block` on to its only successor, unless the predecessor goes there already.
    pub fn bypass(&mut self, predecessor: Block, block: Block) {
        let from = self.current(predecessor);
        let f = &mut *self.edit.f;
        let Some(to) = f.successors(block).next().filter(|&to| f.successors(from).all(|other| other != to)) else {
            return;
        };
        for inst in f.insts(from).filter(|&inst| f.is_terminator(inst)).collect::<Vec<_>>() {
            f[inst]
                .operands
                .iter_mut()
                .filter(|named| named.block() == Some(block))
                .for_each(|named| *named = to.into());
        }
        f[from].successors.iter_mut().filter(|edge| edge.block == block).for_each(|edge| edge.block = to);
        if self.fallthrough[from] == Some(block) {
            self.fallthrough[from] = Some(to);
        }
        self.absorbed_by[block] = Some(from);
    }

    pub fn finish(mut self) {
        structure::repair(&mut self.edit, &self.removed_branches);
        self.drop_unreachable_blocks();
        let cfg = Cfg::new(self.edit.f);
        for block in self.edit.f.blocks().to_vec() {
            if !faults::planted("reduce-phi-not-repaired") {
                self.repair_phis(block, cfg.predecessors(block));
            }
            if let Some(target) = self.fallthrough[block].filter(|&to| self.edit.f.next_block(block) != Some(to)) {
                append_jump(self.edit.f, block, target);
            }
        }
        self.edit.finish();
    }

    fn drop_unreachable_blocks(&mut self) {
        let f = &*self.edit.f;
        let mut pending: Vec<_> = f.blocks().iter().copied().filter(|&block| self.roots[block]).collect();
        let mut stays = SecondaryMap::<Block, bool>::new();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut stays[block], true) {
                pending.extend(f.successors(block));
            }
        }
        let (kept, dropped): (Vec<Block>, Vec<Block>) = f.blocks().iter().partition(|&&block| stays[block]);
        let Some(&last) = kept.last() else { return };
        // Whatever still names a dropped block, such as an unused jump table, needs some block to name.
        let numbers: FxHashMap<_, _> = dropped.iter().map(|&block| (f[block].number, f[last].number)).collect();
        for inst in dropped.iter().flat_map(|&block| f.insts(block)).collect::<Vec<_>>() {
            self.edit.remove(inst);
        }
        self.edit.f.set_block_order(kept);
        carried::renumber_blocks(self.edit.f, &numbers);
    }

    fn repair_phis(&mut self, block: Block, predecessors: &[Block]) {
        for phi in self.edit.f.phis(block).collect::<Vec<_>>() {
            let data = &self.edit.f[phi];
            let inputs = data.phi_inputs().map(|(&value, from)| (value, self.current(from)));
            let inputs = inputs.filter(|(_, from)| predecessors.contains(from));
            let pairs = inputs.flat_map(|(value, from)| [value.into(), from.into()]);
            let operands: Operands = data.operands.first().copied().into_iter().chain(pairs).collect();
            if operands.len() > 1 {
                self.edit.f[phi].operands = operands;
            } else {
                self.edit.remove(phi);
            }
        }
    }
}

fn append_jump(f: &mut Function, block: Block, target: Block) {
    let is_generic = !f.header.is(Property::Selected) && f.vregs().any(|reg| f[reg].class().is_none());
    let opcode = match f.target().arch() {
        _ if is_generic => "G_BR",
        Arch::Amdgpu => "S_BRANCH",
        Arch::Riscv => "PseudoBR",
    };
    append(f, block, opcode, Some(target.into()));
}

fn append(f: &mut Function, block: Block, opcode: &str, operand: Option<Operand>) {
    if let Some(opcode) = f.target().opcode(opcode) {
        f.append(block, InstData::build(f.target(), opcode, operand));
    }
}
