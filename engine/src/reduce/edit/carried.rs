//! References inside the text that a function only carries: YAML keys and rare operands.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{Function, Operand, SymbolKind};

/// Splits `text` at each `prefix` that a number follows: the text up to the number, and the number.
/// A name after the number, as in `%bb.1.loop`, is left out.
fn references<'a>(mut text: &'a str, prefix: &'a str) -> impl Iterator<Item = (&'a str, Option<u32>)> {
    std::iter::from_fn(move || {
        let is_reference = |&end: &usize| text[end..].starts_with(|c: char| c.is_ascii_digit());
        let Some(end) = text.match_indices(prefix).map(|(at, _)| at + prefix.len()).find(is_reference) else {
            return (!text.is_empty()).then(|| (std::mem::take(&mut text), None));
        };
        let (before, reference) = text.split_at(end);
        text = reference.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.$-".contains(c));
        Some((before, reference.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()))
    })
}

/// The numbers that follow `prefix` in `text`.
pub(in crate::reduce) fn numbers<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = u32> {
    references(text, prefix).filter_map(|(_, number)| number)
}

/// The numbers of the blocks that carried text names.
pub(in crate::reduce) fn named_blocks(f: &Function) -> FxHashSet<u32> {
    let operands = f.all_insts().flat_map(|inst| &f[inst].operands);
    let flagged = operands.filter_map(|operand| match f.symbol(operand)?.kind {
        SymbolKind::Block(number) => Some(number),
        _ => None,
    });
    f.blocks_in_header().chain(flagged).collect()
}

pub(in crate::reduce) fn renumber_blocks(f: &mut Function, numbers: &FxHashMap<u32, u32>) {
    rewrite(f, "%bb.", |number| numbers.get(&number).copied().unwrap_or(number));
}

/// Maps the number of each reference that starts with `prefix`, and drops its name.
pub(in crate::reduce) fn rewrite(f: &mut Function, prefix: &str, map: impl Fn(u32) -> u32) {
    let rewritten = |text: &str| {
        let piece = |(before, number): (&str, Option<u32>)| match number {
            Some(number) => format!("{before}{}", map(number)),
            None => before.to_owned(),
        };
        text.contains(prefix).then(|| references(text, prefix).map(piece).collect::<String>())
    };
    for field in f.header.fields().filter_map(|field| rewritten(field.1)).collect::<Vec<_>>() {
        f.header.set_raw(field);
    }
    for inst in f.all_insts().collect::<Vec<_>>() {
        for index in 0..f[inst].operands.len() {
            if let Operand::Opaque(text) = f[inst].operands[index]
                && let Some(new) = rewritten(&f[text])
            {
                f[inst].operands[index] = Operand::Opaque(f.add_text(&new));
            }
        }
        for index in 0..f[inst].memory.len() {
            if let Some(new) = f[inst].memory[index].pointer.and_then(|text| rewritten(&f[text])) {
                f[inst].memory[index].pointer = Some(f.add_text(&new));
            }
        }
    }
}
