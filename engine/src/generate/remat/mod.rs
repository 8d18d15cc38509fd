//! Dependency graphs and operation sequences for the rematerializer.

mod graph;
mod menu;
mod script;
#[cfg(test)]
mod tests;
mod vocabulary;

use arbitrary::Unstructured;

pub(crate) use menu::Menu;
pub(crate) use script::{Instance, Mention, Operation, Place, Script};

use super::Choose;
use crate::mir::Function;
use crate::target::Target;

const MAX_OPERATIONS: usize = 24;

/// A function, and operations to apply to it. Some of them will be refused.
pub(crate) fn case(target: Target, u: &mut Unstructured) -> (Function, Script) {
    let function = graph::function(target, u);
    let script = script(&function, u);
    (function, script)
}

/// Operations for any function.
pub(crate) fn script(function: &Function, u: &mut Unstructured) -> Script {
    let menu = Menu::new(function);
    let mut operations = Vec::new();
    for _ in 0..=u.below(MAX_OPERATIONS) {
        operations.push(menu.operation(operations.last(), u));
    }
    Script { operations }
}
