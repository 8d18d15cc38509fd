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
        match self.first.get(target.0.serial) {
            Some(slot) => slot.get_or_init(|| Box::leak(Box::new(build(target)))),
            None => self.find(target, |other| other == target, build),
        }
    }

    /// One value for all targets that have the same opcodes and operand classes, and that `is_alike` accepts.
    /// A folder of tests has hundreds of targets, most of which differ only in a feature.
    pub fn shared(
        &self,
        target: Target,
        is_alike: impl Fn(Target) -> bool,
        build: impl FnOnce(Target) -> T,
    ) -> &'static T {
        let has_same_opcodes = |other: Target| {
            std::ptr::eq(other.0.tables, target.0.tables)
                && std::ptr::eq(other.0.operand_classes, target.0.operand_classes)
                && (other.llvm(), other.is_wave32()) == (target.llvm(), target.is_wave32())
        };
        self.find(target, |other| has_same_opcodes(other) && is_alike(other), build)
    }

    fn find(&self, target: Target, is_wanted: impl Fn(Target) -> bool, build: impl FnOnce(Target) -> T) -> &'static T {
        let mut rest = self.rest.lock().unwrap_or_else(PoisonError::into_inner);
        rest.iter().find(|row| is_wanted(row.0)).map(|row| row.1).unwrap_or_else(|| {
            let value = &*Box::leak(Box::new(build(target)));
            rest.push((target, value));
            value
        })
    }
}
