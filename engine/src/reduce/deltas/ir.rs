//! Removes the embedded IR, or as much of it as the machine functions can do without.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Chunk, DeltaPass, Step};
use super::{debug_info, ir_block_references, ir_function_references, ir_instruction_references, memory_operands};
use crate::ir::{self, Item, Name};
use crate::mir::{Function, Module, SymbolKind};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "ir",
    summary: "removes the IR module, function bodies, and unused declarations, attributes and metadata",
    steps: &[
        Step::on_module(remove_module),
        Step::on_module(remove_bodies),
        Step::on_module(remove_items),
        Step::on_module(remove_attributes),
    ],
};

/// Drops what `f` says about the inside of its IR function. Says whether that was all.
fn detach(f: &mut Function) -> bool {
    let all = &mut Chunk::new(0..usize::MAX);
    ir_instruction_references::remove(f, all);
    ir_block_references::remove(f, all);
    ir_function_references::remove(f, all);
    let mut symbols = f.all_insts().flat_map(|inst| &f[inst].operands).filter_map(|operand| f.symbol(operand));
    let mut attributes = f.blocks().iter().filter_map(|&block| f.block_attributes(block));
    !symbols.any(|symbol| matches!(symbol.kind, SymbolKind::BlockAddress { .. }))
        && attributes.all(|block| block.address_of_ir_block.is_none())
}

fn has_debug_info(f: &Function) -> bool {
    f.all_insts().any(|inst| f.is_debug(inst) || f.trailer(inst).is_some_and(|trailer| trailer.has_debug_location))
        || f.frame().objects.iter().any(|object| object.has_debug_info)
}

fn is_metadata((sigil, name): Name) -> bool {
    sigil == '!' && name.starts_with(|c: char| c.is_ascii_digit() || c == 'D')
}

/// IR that names the target stays, so that the file still says how to run it.
fn remove_module(module: &mut Module, chunk: &mut Chunk) {
    if module.ir().is_none_or(|ir| ir.without_target().is_some()) || !chunk.take() {
        return;
    }
    let mut functions = module.functions.clone();
    let stands_alone = |f: &mut Function| {
        let all = &mut Chunk::new(0..usize::MAX);
        debug_info::remove(f, all);
        memory_operands::remove_metadata(f, all);
        detach(f) && !ir::names(&f.to_string()).any(|name| name.0 == '@' || is_metadata(name))
    };
    if functions.iter_mut().all(stands_alone) {
        module.functions = functions;
        module.set_ir(None);
    }
}

fn remove_bodies(module: &mut Module, chunk: &mut Chunk) {
    let Some(old) = module.ir().cloned() else { return };
    let addressed = old.functions_with_addressed_blocks();
    let mut functions: FxHashMap<_, _> = module.functions.iter_mut().map(|f| (f.name.clone(), f)).collect();
    let mut declared = FxHashSet::default();
    let mut without_body = |item: Item| {
        let (signature, name) = (item.signature()?, ir::unescape(item.name()?.1).into_owned());
        (!addressed.contains(&name)).then_some(())?;
        let Some(f) = functions.get_mut(&name) else {
            declared.extend(chunk.take().then_some(name));
            return None;
        };
        if item.text[signature.len()..].lines().count() <= 3 || !chunk.take() {
            return None;
        }
        let mut detached = f.clone();
        **f = detach(&mut detached).then_some(detached)?;
        Some(format!("{signature}{{ unreachable }}\n"))
    };
    let items = ir::items(old.text()).into_iter();
    let text: String = items.map(|item| without_body(item).unwrap_or_else(|| item.text.to_owned())).collect();
    module.set_ir(Some(ir::Module::new(text).with_only(|name| !declared.contains(name))));
}

/// The sites are the items that nothing names. What only they need goes with them.
fn remove_items(module: &mut Module, chunk: &mut Chunk) {
    let Some(text) = module.ir_text() else { return };
    let items = ir::items(text);
    let machine_text: String = module.functions.iter().map(Function::to_string).collect();
    let mut pending: Vec<_> = ir::names(&machine_text).collect();
    pending.extend(module.functions.iter().map(|f| ('@', f.name.as_str())));
    // Without these, LLVM strips the debug information that the rest refers to.
    if module.functions.iter().any(has_debug_info) || ir::names(text).any(|name| name == ('!', "dbg")) {
        pending.extend([('!', "llvm.dbg.cu"), ('!', "llvm.module.flags")]);
    }

    let in_items = items.iter().flat_map(|&item| ir::names(item.text).filter(move |&name| Some(name) != item.name()));
    let named: FxHashSet<_> = in_items.chain(pending.iter().copied()).collect();
    let mut stays = vec![false; items.len()];
    for (index, item) in items.iter().enumerate() {
        let is_site = item.name().map_or(!item.starts_with("target triple"), |name| !named.contains(&name));
        if item.name().is_none_or(|_| is_site) && !(is_site && chunk.take()) {
            stays[index] = true;
            pending.extend(ir::names(item.text));
        }
    }
    let mut unvisited: FxHashMap<_, _> =
        items.iter().enumerate().filter_map(|(i, item)| Some((item.name()?, i))).collect();
    while let Some(name) = pending.pop() {
        if let Some(index) = unvisited.remove(&name) {
            stays[index] = true;
            pending.extend(ir::names(items[index].text));
        }
    }
    let text = items.iter().zip(stays).filter(|item| item.1).map(|item| item.0.text).collect();
    module.set_ir(Some(text));
}

/// Thins out each `attributes #N = { ... }`.
fn remove_attributes(module: &mut Module, chunk: &mut Chunk) {
    let Some(text) = module.ir_text() else { return };
    let mut thinned = |item: Item| {
        let (head, mut kept) = item.attributes()?;
        kept.retain(|attribute| ir::names_target(attribute) || !chunk.take());
        // A group may not be empty.
        Some(format!("{head} {} }}\n", if kept.is_empty() { "nounwind".into() } else { kept.join(" ") }))
    };
    let text = ir::items(text).into_iter().map(|item| thinned(item).unwrap_or_else(|| item.text.to_owned())).collect();
    module.set_ir(Some(text));
}
