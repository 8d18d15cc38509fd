//! What dominates the point where instructions are being added, and so may be used there.

use smallvec::SmallVec;

/// Oldest first.
pub(super) struct InScope<T> {
    items: Vec<T>,
    horizon: Option<Mark>,
}

/// How much was in scope at some point.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl Mark {
    pub const START: Mark = Mark(0);
}

impl<T: Clone> InScope<T> {
    pub fn new() -> Self {
        InScope { items: Vec::new(), horizon: None }
    }

    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }

    pub fn mark(&self) -> Mark {
        Mark(self.items.len())
    }

    /// A copy, so that more can be added while it is gone through.
    pub fn since(&self, mark: Mark) -> SmallVec<[T; 16]> {
        self.items[mark.0..].into()
    }

    /// Drops what was added since `mark`, because it does not dominate what follows.
    pub fn forget_since(&mut self, mark: Mark) {
        self.items.truncate(mark.0);
    }

    /// What operands are picked from: all, or what is older than the horizon if there is one.
    pub fn offered(&self) -> &[T] {
        &self.items[..self.horizon.map_or(self.items.len(), |mark| mark.0)]
    }

    /// Returns the previous horizon.
    pub fn set_horizon(&mut self, horizon: Option<Mark>) -> Option<Mark> {
        std::mem::replace(&mut self.horizon, horizon)
    }
}
