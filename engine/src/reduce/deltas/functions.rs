//! Removes machine functions. Their IR becomes a declaration, because llc would run its passes on
//! an empty machine function for each definition that has none.

use rustc_hash::FxHashSet;

use super::{Chunk, DeltaPass, Step};
use crate::mir::Module;
use crate::reduce::edit::ir;

pub(super) static PASS: DeltaPass =
    DeltaPass { name: "functions", summary: "removes machine functions", steps: &[Step::on_module(remove)] };

fn remove(module: &mut Module, chunk: &mut Chunk) {
    let removed: FxHashSet<_> = chunk.select(module.functions.iter().map(|f| f.name.clone())).into_iter().collect();
    if removed.is_empty() || removed.len() == module.functions.len() {
        return;
    }
    module.functions.retain(|f| !removed.contains(&f.name));
    if let Some(text) = &mut module.ir {
        let rewritten = |item: ir::Item| {
            let is_removed = item.name().is_some_and(|(_, name)| removed.contains(name));
            is_removed.then(|| item.declaration()).flatten().unwrap_or_else(|| item.text.to_owned())
        };
        *text = ir::items(text).into_iter().map(rewritten).collect();
    }
}
