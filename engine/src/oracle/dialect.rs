//! Rewrites a function for another LLVM release.

use crate::mir::{Function, Module};
use crate::target::Target;

/// `function` in the dialect of `target`, or why it cannot be put so.
pub(crate) fn translate(function: &Function, target: Target) -> Result<Function, String> {
    if function.target().llvm() != target.llvm() {
        return Err("the releases differ".into());
    }
    let mut module = Module::parse(&function.to_string(), target).map_err(|error| error.message().to_owned())?;
    Ok(module.functions.remove(0))
}
