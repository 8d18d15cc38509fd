//! The cache of analyses.

use std::cell::OnceCell;

use super::FalseReport;
use crate::analysis::{Cfg, Dominators, LiveIntervals, Loops, PostDominators};
use crate::mir::Function;

bitflags::bitflags! {
    /// A set of analyses.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Kinds: u8 {
        const CFG = 1 << 0;
        const DOMINATORS = 1 << 1;
        const POST_DOMINATORS = 1 << 2;
        const LOOPS = 1 << 3;
        const LIVE_INTERVALS = 1 << 4;
        /// Those that depend only on the blocks and their edges.
        const CONTROL_FLOW = Self::LIVE_INTERVALS.bits() - 1;
    }
}

/// Each is computed when it is first asked for.
#[derive(Default)]
pub(super) struct Analyses {
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
    post_dominators: OnceCell<PostDominators>,
    loops: OnceCell<Loops>,
    /// A pass takes them out to edit through them, and puts them back.
    pub live_intervals: Option<LiveIntervals>,
}

impl Analyses {
    pub fn cfg(&self, function: &Function) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(function))
    }

    pub fn dominators(&self, function: &Function) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(function, self.cfg(function)))
    }

    pub fn post_dominators(&self, function: &Function) -> &PostDominators {
        self.post_dominators.get_or_init(|| PostDominators::new(function, self.cfg(function)))
    }

    pub fn loops(&self, function: &Function) -> &Loops {
        self.loops.get_or_init(|| Loops::new(function, self.cfg(function), self.dominators(function)))
    }

    pub fn take_live_intervals(&mut self, function: &Function) -> LiveIntervals {
        self.live_intervals.take().unwrap_or_else(|| LiveIntervals::new(function, self.cfg(function)))
    }

    /// Computes those of `kinds` that are not cached.
    pub fn compute(&mut self, function: &Function, kinds: Kinds) {
        for kind in kinds {
            match kind {
                Kinds::DOMINATORS => _ = self.dominators(function),
                Kinds::POST_DOMINATORS => _ = self.post_dominators(function),
                Kinds::LOOPS => _ = self.loops(function),
                Kinds::LIVE_INTERVALS => self.live_intervals = Some(self.take_live_intervals(function)),
                _ => _ = self.cfg(function),
            }
        }
    }

    /// Drops the cached analyses outside `kinds`.
    pub fn keep(&mut self, kinds: Kinds) {
        for kind in kinds.complement() {
            match kind {
                Kinds::DOMINATORS => self.dominators = OnceCell::new(),
                Kinds::POST_DOMINATORS => self.post_dominators = OnceCell::new(),
                Kinds::LOOPS => self.loops = OnceCell::new(),
                Kinds::LIVE_INTERVALS => self.live_intervals = None,
                _ => self.cfg = OnceCell::new(),
            }
        }
    }

    /// The first cached analysis that differs from a fresh computation: which, and how.
    pub fn first_stale(&self, function: &Function) -> Option<(FalseReport, String)> {
        let fresh = Analyses::default();
        let control_flow = [
            ("the CFG", self.cfg.get().is_some_and(|kept| kept != fresh.cfg(function))),
            ("the dominators", self.dominators.get().is_some_and(|kept| kept != fresh.dominators(function))),
            (
                "the post-dominators",
                self.post_dominators.get().is_some_and(|kept| kept != fresh.post_dominators(function)),
            ),
            ("the loops", self.loops.get().is_some_and(|kept| kept != fresh.loops(function))),
        ];
        if let Some((name, _)) = control_flow.iter().find(|row| row.1) {
            return Some((FalseReport::ControlFlowPreserved, format!("a fresh computation of {name} differs")));
        }
        Some((FalseReport::LiveIntervalsPreserved, self.live_intervals.as_ref()?.first_difference(function)?))
    }
}
