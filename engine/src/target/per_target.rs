//! A value computed once for each target.

use std::sync::{Mutex, OnceLock, PoisonError};

use super::Target;

/// Enough for any campaign; further targets take a lock.
const LOCK_FREE: usize = 64;

/// A `static` cache, for look-up tables that other modules derive from a target's names.
pub(crate) struct PerTarget<T: 'static> {
    first: [OnceLock<&'static T>; LOCK_FREE],
    rest: Mutex<Vec<(Target, &'static T)>>,
}

impl<T: Sync> PerTarget<T> {
    pub const fn new() -> Self {
        PerTarget { first: [const { OnceLock::new() }; LOCK_FREE], rest: Mutex::new(Vec::new()) }
    }

    pub fn get(&self, target: Target, build: impl FnOnce(Target) -> T) -> &'static T {
        let build = || &*Box::leak(Box::new(build(target)));
        if let Some(slot) = self.first.get(target.0.serial) {
            return slot.get_or_init(build);
        }
        let mut rest = self.rest.lock().unwrap_or_else(PoisonError::into_inner);
        rest.iter().find(|row| row.0 == target).map(|row| row.1).unwrap_or_else(|| {
            let value = build();
            rest.push((target, value));
            value
        })
    }
}
