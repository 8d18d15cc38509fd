//! The sites that one candidate changes.

use std::ops::Range;

/// A range of a step's sites, which are numbered in the order in which the step offers them.
pub(super) struct Chunk {
    chosen: Range<usize>,
    offered: usize,
}

impl Chunk {
    pub fn new(chosen: Range<usize>) -> Chunk {
        Chunk { chosen, offered: 0 }
    }

    /// Offers one site, and says whether to change it.
    pub fn take(&mut self) -> bool {
        self.offered += 1;
        self.chosen.contains(&(self.offered - 1))
    }

    /// Offers `sites`, and returns those to change.
    pub fn select<T>(&mut self, sites: impl IntoIterator<Item = T>) -> Vec<T> {
        sites.into_iter().filter(|_| self.take()).collect()
    }

    pub fn offered(&self) -> usize {
        self.offered
    }
}
