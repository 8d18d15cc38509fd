//! The nest of branches and loops around the current block.

use super::Generator;
use crate::generate::scope::Mark;

#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    depth: u8,
    loops: u8,
    is_divergent: bool,
    before_loop: Option<Mark>,
}

impl Region {
    /// How many branches and loops are open.
    pub fn depth(self) -> u8 {
        self.depth
    }

    pub fn loops(self) -> u8 {
        self.loops
    }

    /// Whether some of the lanes that entered the function may be off.
    pub fn is_divergent(self) -> bool {
        self.is_divergent
    }

    /// The values that were in scope before the innermost loop.
    pub fn before_loop(self) -> Option<Mark> {
        self.before_loop
    }
}

/// An open region: what to go back to at its end.
#[must_use]
pub(super) struct Scope {
    outer: Region,
    first_value: Mark,
}

impl Scope {
    pub fn first_value(&self) -> Mark {
        self.first_value
    }

    pub fn is_outermost(&self) -> bool {
        self.outer.depth == 0
    }
}

impl Generator<'_, '_> {
    pub fn open(&mut self, is_divergent: bool) -> Scope {
        let outer = self.region;
        self.region = Region { depth: outer.depth + 1, is_divergent: outer.is_divergent || is_divergent, ..outer };
        Scope { outer, first_value: self.values.mark() }
    }

    pub fn open_loop_region(&mut self, is_divergent: bool) -> Scope {
        let scope = self.open(is_divergent);
        self.region = Region { loops: self.region.loops + 1, before_loop: Some(scope.first_value), ..self.region };
        scope
    }

    /// Ends the lives of the region's values, observing those that nothing read.
    pub fn close(&mut self, scope: Scope) {
        self.observe_from(scope.first_value);
        self.values.forget_since(scope.first_value);
        self.close_keeping_values(scope);
    }

    /// Ends a region that dominates what follows it.
    pub fn close_keeping_values(&mut self, scope: Scope) {
        self.region = scope.outer;
    }
}
