//! Virtual registers: on every path to a read, the last event is a definition that is not dead.
//!
//! One scan settles the reads within each block and notes how the block leaves each register. The
//! other reads are followed backwards through the CFG. LLVM's verifier does not follow them out
//! of the top of the entry block, and walks past dead definitions; the strict rules do neither.

use std::cell::LazyCell;

use cranelift_entity::SecondaryMap;

use crate::analysis::Dominators;
use crate::mir::{Block, Function, Inst, RegOperand, VReg};
use crate::verify::Rule;
use crate::verify::checker::Checker;

/// From this many blocks, dominators cost less than the walks that they save.
const MANY_BLOCKS: usize = 32;

/// What a block has done to a register so far.
#[derive(Clone, Copy)]
struct Summary {
    reg: VReg,
    block: Block,
    live: bool,
    killed: bool,
    /// The last definition is dead, and of the whole register.
    dead: bool,
    /// The last definition is dead but partial, so that other parts may live on.
    dead_part: bool,
}

/// A read that its own block does not settle.
#[derive(Clone, Copy)]
struct Demand {
    reg: VReg,
    inst: Inst,
    block: Block,
    /// Whether the value must be there at the block's end, as for a PHI, rather than at its start.
    at_end: bool,
}

pub(super) struct Virtuals {
    summaries: Vec<Summary>,
    /// For each register, its latest summary.
    latest: SecondaryMap<VReg, Option<u32>>,
    demands: Vec<Demand>,
}

impl Virtuals {
    pub fn new(function: &Function) -> Virtuals {
        let mut latest = SecondaryMap::new();
        latest.resize(function.vregs().len());
        Virtuals { summaries: Vec::with_capacity(function.vregs().len()), latest, demands: Vec::new() }
    }

    fn position(&self, block: Block, reg: VReg) -> Option<usize> {
        self.latest[reg].map(|position| position as usize).filter(|&position| self.summaries[position].block == block)
    }

    fn summary_mut(&mut self, block: Block, reg: VReg) -> &mut Summary {
        let position = self.position(block, reg).unwrap_or_else(|| {
            self.latest[reg] = Some(self.summaries.len() as u32);
            self.summaries.push(Summary { reg, block, live: false, killed: false, dead: false, dead_part: false });
            self.summaries.len() - 1
        });
        &mut self.summaries[position]
    }

    pub fn begin(&mut self, block: Block, reg: VReg) {
        self.summary_mut(block, reg).live = true;
    }

    /// `operand` is a killed use or a dead definition.
    pub fn end(&mut self, block: Block, reg: VReg, operand: &RegOperand) {
        let summary = self.summary_mut(block, reg);
        summary.live = false;
        summary.killed |= operand.is_use();
        summary.dead = operand.is_def() && operand.sub.is_none();
        summary.dead_part = operand.is_def() && operand.sub.is_some();
    }

    pub fn read(&mut self, checker: &mut Checker, inst: Inst, block: Block, reg: VReg) {
        let summary = self.position(block, reg).map(|position| self.summaries[position]);
        if summary.is_some_and(|summary| summary.live) {
            return;
        }
        let starts_function = checker.function.entry() == Some(block) && !summary.is_some_and(|s| s.dead_part);
        match fault(checker, reg, summary) {
            Some(rule) => checker.report_reg(inst, rule, reg),
            None if checker.strict && starts_function => checker.report_reg(inst, Rule::Unreached, reg),
            None => self.demands.push(Demand { reg, inst, block, at_end: false }),
        }
    }

    /// LLVM takes a kill flag on a PHI for a kill in the PHI's own block.
    pub fn read_by_phi(&mut self, checker: &mut Checker, inst: Inst, block: Block, reg: VReg, from: Option<Block>) {
        let summary = self.position(block, reg).map(|position| self.summaries[position]);
        match fault(checker, reg, summary.filter(|summary| !summary.live && summary.killed)) {
            Some(rule) => checker.report_reg(inst, rule, reg),
            None => self.demands.extend(from.map(|block| Demand { reg, inst, block, at_end: true })),
        }
    }

    /// Settles the remaining reads, with at most one violation for each register.
    pub fn across_blocks(mut self, checker: &mut Checker) {
        if self.demands.is_empty() {
            return;
        }
        self.demands.sort_unstable_by_key(|demand| (demand.reg, demand.inst));
        self.summaries.sort_unstable_by_key(|summary| summary.reg);
        let mut broken = Vec::new();
        {
            let dominators = LazyCell::new(|| Dominators::new(checker.function, &checker.cfg));
            let mut walk = Walk::new(checker.function);
            let mut rest = &self.summaries[..];
            for demands in self.demands.chunk_by(|a, b| a.reg == b.reg) {
                let reg = demands[0].reg;
                rest = &rest[rest.iter().take_while(|summary| summary.reg < reg).count()..];
                let summaries = &rest[..rest.iter().take_while(|summary| summary.reg == reg).count()];
                let dominated = |def: Block, demand: &Demand| {
                    (demand.at_end || demand.block != def) && dominators.dominates(def, demand.block)
                };
                let settled = checker.function.blocks().len() >= MANY_BLOCKS
                    && matches!(summaries, [only] if only.live && demands.iter().all(|d| dominated(only.block, d)));
                if !settled {
                    broken.extend(walk.first_fault(checker, summaries, demands));
                }
            }
        }
        broken.into_iter().for_each(|(demand, rule)| checker.report_reg(demand.inst, rule, demand.reg));
    }
}

/// What is wrong with reading `reg` where it is not live and `summary` describes it.
fn fault(checker: &Checker, reg: VReg, summary: Option<Summary>) -> Option<Rule> {
    match summary {
        _ if !checker.census.regs[reg].defined => Some(Rule::NeverDefined),
        Some(Summary { dead: true, .. }) if checker.strict => Some(Rule::ReadAfterDead),
        Some(Summary { killed: true, .. }) => Some(Rule::ReadAfterKill),
        _ => None,
    }
}

/// Tables for the backward walks. An entry counts only for the register that it names.
struct Walk {
    summaries: SecondaryMap<Block, Option<Summary>>,
    visited: SecondaryMap<Block, Option<VReg>>,
    pending: Vec<Block>,
}

impl Walk {
    fn new(function: &Function) -> Walk {
        let blocks = function.block_capacity();
        let (summaries, visited) = (SecondaryMap::with_capacity(blocks), SecondaryMap::with_capacity(blocks));
        Walk { summaries, visited, pending: Vec::new() }
    }

    fn first_fault(&mut self, checker: &Checker, summaries: &[Summary], demands: &[Demand]) -> Option<(Demand, Rule)> {
        summaries.iter().for_each(|&summary| self.summaries[summary.block] = Some(summary));
        self.pending.clear();
        let mut last_start = None;
        for &demand in demands {
            if demand.at_end {
                self.pending.push(demand.block);
            } else if last_start.replace(demand.block) != Some(demand.block) {
                self.pending.extend(checker.cfg.predecessors(demand.block));
            }
            while let Some(block) = self.pending.pop() {
                let summary = self.summaries[block].filter(|summary| summary.reg == demand.reg);
                if self.visited[block].replace(demand.reg) == Some(demand.reg) || summary.is_some_and(|s| s.live) {
                    continue;
                }
                let unreached = (checker.function.entry() == Some(block)).then_some(Rule::Unreached);
                if let Some(rule) = fault(checker, demand.reg, summary).or(unreached) {
                    return Some((demand, rule));
                }
                self.pending.extend(checker.cfg.predecessors(block));
            }
        }
        None
    }
}
