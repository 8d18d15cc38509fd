//! The instructions that can run between two others.

use rustc_hash::FxHashSet;

use crate::analysis::Cfg;
use crate::mir::{Function, Inst};

/// How many blocks and instructions a search may visit. It keeps the pass linear.
const LIMIT: usize = 2000;

/// The instructions before `inst` in its block, nearest first.
fn before(function: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst))
}

/// What lies strictly between two instructions of one block, backwards.
pub(super) fn between(function: &Function, first: Inst, last: Inst) -> impl Iterator<Item = Inst> {
    before(function, last).take_while(move |&inst| inst != first)
}

/// What can run after the latest run of `first` and before `last`, which it dominates. That
/// includes `last` if a cycle avoids `first`. `None` if it is too much.
pub(super) fn on_paths(function: &Function, cfg: &Cfg, first: Inst, last: Inst) -> Option<Vec<Inst>> {
    let (start, end) = (function.block_of(first)?, function.block_of(last)?);
    let mut insts: Vec<_> = between(function, first, last).collect();
    let mut stack = if start == end { Vec::new() } else { cfg.predecessors(end).to_vec() };
    let mut seen = FxHashSet::default();
    let limit = insts.len() + LIMIT;
    while let Some(block) = stack.pop() {
        if seen.insert(block) {
            insts.extend(function.insts(block).rev().take_while(|&inst| inst != first).take(LIMIT + 1));
            stack.extend(cfg.predecessors(block).iter().filter(|_| block != start));
        }
        if insts.len() + seen.len() > limit {
            return None;
        }
    }
    Some(insts)
}
