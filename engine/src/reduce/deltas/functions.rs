//! Removes machine functions. Their IR becomes a declaration, because llc would run its passes on
//! an empty machine function for each definition that has none.

use rustc_hash::FxHashSet;

use super::{Chunk, DeltaPass, Step};
use crate::ir;
use crate::mir::{Function, Module};

pub(super) static PASS: DeltaPass =
    DeltaPass { name: "functions", summary: "removes machine functions", steps: &[Step::on_module(remove)] };

fn remove(module: &mut Module, chunk: &mut Chunk) {
    let mut removed: FxHashSet<_> = chunk.select(module.functions.iter().map(|f| f.name.clone())).into_iter().collect();
    if module.ir().is_none() && !removed.is_empty() {
        // Without IR, nothing else declares a function that the others name.
        let kept: String =
            module.functions.iter().filter(|f| !removed.contains(&f.name)).map(Function::to_string).collect();
        ir::names(&kept).filter(|name| name.0 == '@').for_each(|(_, name)| _ = removed.remove(name));
    }
    if removed.is_empty() || removed.len() == module.functions.len() {
        return;
    }
    module.functions.retain(|f| !removed.contains(&f.name));
    if let Some(text) = module.ir_text() {
        let rewritten = |item: ir::Item| {
            let is_removed = item.name().is_some_and(|(_, name)| removed.contains(name));
            is_removed.then(|| item.declaration()).flatten().unwrap_or_else(|| item.text.to_owned())
        };
        module.set_ir(Some(ir::items(text).into_iter().map(rewritten).collect()));
    }
}
