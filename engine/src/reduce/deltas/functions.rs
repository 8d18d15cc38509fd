//! Removes machine functions. Their IR becomes a declaration, because llc would run its passes on
//! an empty machine function for each definition that has none.

use rustc_hash::FxHashSet;

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Module, SymbolKind};

pub(super) static PASS: DeltaPass =
    DeltaPass { name: "functions", summary: "removes machine functions", steps: &[Step::on_module(remove)] };

fn remove(module: &mut Module, chunk: &mut Chunk) {
    let mut removed: FxHashSet<_> = chunk.select(module.functions.iter().map(|f| f.name.clone())).into_iter().collect();
    if module.ir().is_none() && !removed.is_empty() {
        // Without IR, nothing else declares a function that the others name.
        let kept = module.functions.iter().filter(|f| !removed.contains(&f.name));
        let operands =
            kept.flat_map(|f| f.all_insts().flat_map(move |inst| f[inst].operands.iter().map(move |o| f.symbol(o))));
        for symbol in operands.flatten().collect::<Vec<_>>() {
            if let SymbolKind::Global(name) = &symbol.kind {
                removed.remove(&**name);
            }
        }
    }
    if removed.is_empty() || removed.len() == module.functions.len() {
        return;
    }
    module.functions.retain(|f| !removed.contains(&f.name));
    module.set_ir(module.ir().map(|ir| ir.with_only(|name| !removed.contains(name))));
}
