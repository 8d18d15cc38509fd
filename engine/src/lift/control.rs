//! Blocks and branches.

use rustc_hash::FxHashMap;

use super::Lifter;
use super::builder::{Builder, Label, label};
use super::registers::{Content, Variable};
use super::value::{Ty, Value};
use crate::analysis::Cfg;
use crate::mir::{Block, Function};

/// The IR has a block for each reachable machine block, and no edge between them that the function lacks.
pub(super) struct Flow {
    cfg: Cfg,
    labels: FxHashMap<Block, Label>,
    edges: Vec<(Label, Label)>,
    /// How the block that is being lifted ends: its first conditional branch, and where it goes otherwise.
    branch: Option<(Value, Block)>,
    jump: Option<Block>,
}

impl Flow {
    pub fn new(function: &Function, ir: &mut Builder) -> Flow {
        let cfg = Cfg::new(function);
        let reachable = function.blocks().iter().filter(|&&block| cfg.is_reachable(block));
        // The entry of an IR function cannot be branched to.
        let new = |&block| (block, if cfg.predecessors(block).is_empty() { 0 } else { ir.add_block() });
        Flow { labels: reachable.map(new).collect(), cfg, edges: Vec::new(), branch: None, jump: None }
    }

    pub fn label(&self, block: Block) -> Option<Label> {
        self.labels.get(&block).copied()
    }

    /// Complete once all blocks are lifted.
    pub fn predecessors(&self, at: Label) -> Vec<Label> {
        self.edges.iter().filter(|edge| edge.1 == at).map(|edge| edge.0).collect()
    }

    /// It has been lifted before `at`.
    pub fn sole_predecessor(&self, at: Label) -> Option<Label> {
        let block = *self.labels.iter().find(|entry| *entry.1 == at)?.0;
        let &[before] = self.cfg.predecessors(block) else { return None };
        self.label(before).filter(|_| self.cfg.rank(before) < self.cfg.rank(block))
    }

    pub fn branch_if(&mut self, condition: Value, to: Block) {
        self.branch.get_or_insert((condition, to));
    }

    pub fn jump(&mut self, to: Block) {
        self.jump.get_or_insert(to);
    }
}

impl Lifter<'_> {
    pub(super) fn lift_blocks(&mut self) {
        let (function, order) = (self.function, self.flow.cfg.reverse_post_order().to_vec());
        order
            .first()
            .map(|block| self.flow.labels[block])
            .filter(|&at| at != 0)
            .into_iter()
            .for_each(|at| self.goto(at));
        for block in order {
            self.ir.at = self.flow.labels[&block];
            self.use_idle_objects(block);
            function.insts(block).for_each(|inst| self.lift(inst));
            if self.style.keeps_blocks && function.blocks().len() > 1 {
                self.store_out(Ty::I32.constant(self.ir.at as i64));
            }
            self.end_block(block);
        }
        self.finish_phis();
    }

    /// Branches to `to` if `condition` holds, or whatever stands for it in this style, which is returned.
    pub(super) fn branch(&mut self, condition: Value, to: Block, is_uniform: bool) -> Value {
        let condition = if self.style.opaque_branches { self.decision(is_uniform) } else { condition };
        self.flow.branch_if(condition, to);
        condition
    }

    /// The next bit of a parameter. The bits rotate, so that a loop sees them change.
    pub(super) fn decision(&mut self, is_uniform: bool) -> Value {
        let variable = Variable::Decisions { is_uniform };
        let content = self.get(variable, self.ir.at);
        let bits = self.typed(content, Ty::I32);
        let rest = self.ir.intrinsic("fshl", bits.ty, &[bits, bits, bits.ty.constant(1)]);
        self.set(variable, Content::Known(rest));
        self.ir.compare("slt", bits, bits.ty.constant(0))
    }

    fn goto(&mut self, to: Label) {
        self.flow.edges.push((self.ir.at, to));
        self.ir.terminate(self.ir.at, format!("br label %{}", label(to)));
    }

    fn fork(&mut self, condition: Value, yes: Label, no: Label) {
        self.flow.edges.extend([(self.ir.at, yes), (self.ir.at, no)]);
        self.ir.terminate(self.ir.at, format!("br {condition}, label %{}, label %{}", label(yes), label(no)));
    }

    fn end_block(&mut self, block: Block) {
        let function = self.function;
        let is_successor = |&to: &Block| function.successors(block).any(|successor| successor == to);
        let branch = self.flow.branch.take().filter(|branch| is_successor(&branch.1));
        let next = self.flow.jump.take().or(function.next_block(block)).filter(is_successor);
        let Some(next) = next.or(function.successors(block).next()) else {
            return self.ir.terminate(self.ir.at, "ret void".into());
        };
        let otherwise = self.flow.labels[&next];
        match branch.filter(|branch| branch.1 != next) {
            Some((condition, taken)) => self.fork(condition, self.flow.labels[&taken], otherwise),
            // Shrink wrapping moves a prologue only if some path avoids it.
            None if function.frame().save_points.contains(&function[next].number) => {
                let (leaves, exit) = (self.decision(false), self.ir.add_block());
                self.ir.terminate(exit, "ret void".into());
                self.fork(leaves, exit, otherwise);
            }
            None => self.goto(otherwise),
        }
    }
}
