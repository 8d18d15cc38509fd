//! Whatever an operand names exists: blocks, stack objects, constants and jump tables.

use std::cell::LazyCell;

use super::checker::{Checker, Place, header_values};
use crate::mir::{Function, Operand};

/// The lists in the header, each with the prefix that refers to its entries.
const LISTS: [(&str, &str); 4] =
    [("stack", "%stack."), ("fixedStack", "%fixed-stack."), ("constants", "%const."), ("jumpTable", "%jump-table.")];
const STACK: usize = 0;
const FIXED_STACK: usize = 1;

/// An index into [`LISTS`], and an entry's `id`.
type Entry = (usize, u32);

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    let declared = LazyCell::new(|| declared_entries(function));
    for &block in function.blocks() {
        for successor in function.successors(block).filter(|&block| function.block_position(block).is_none()) {
            checker.report_block(block, "a block is not in the function", successor);
        }
    }
    for inst in function.all_insts() {
        let entry_exists = |checker: &mut Checker, entry: Option<Entry>| {
            if let Some((list, id)) = entry.filter(|entry| declared.binary_search(entry).is_err()) {
                checker.report_with(inst, "the header does not declare an object", format!("{}{id}", LISTS[list].1));
            }
        };
        for operand in &function[inst].operands {
            match *operand {
                Operand::Block(block) if function.block_position(block).is_none() => {
                    checker.report_block(inst, "a block is not in the function", block);
                }
                Operand::Frame(frame) => {
                    entry_exists(checker, Some((if frame.fixed { FIXED_STACK } else { STACK }, frame.id)));
                }
                Operand::Opaque(text) => entry_exists(checker, named_entry(&function[text])),
                _ => {}
            }
        }
        for pointer in function[inst].memory.iter().filter_map(|memory| memory.pointer) {
            entry_exists(checker, named_entry(&function[pointer]));
        }
    }
    blocks_in_header(checker);
}

fn declared_entries(function: &Function) -> Vec<Entry> {
    let ids = |list: usize| header_values(function, LISTS[list].0, "id:").filter_map(leading_number);
    let mut entries: Vec<_> = (0..LISTS.len()).flat_map(|list| ids(list).map(move |id| (list, id))).collect();
    entries.sort_unstable();
    entries
}

/// The entry that `text` names, perhaps after target flags.
fn named_entry(text: &str) -> Option<Entry> {
    let text = &text[text.find(['%', '"', '`'])?..];
    LISTS.iter().enumerate().find_map(|(list, row)| Some((list, leading_number(text.strip_prefix(row.1)?)?)))
}

fn leading_number(text: &str) -> Option<u32> {
    text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

/// Jump tables and save points name blocks by number.
fn blocks_in_header(checker: &mut Checker) {
    let function = checker.function;
    let numbers = LazyCell::new(|| {
        let mut numbers: Vec<_> = function.blocks().iter().map(|&block| function[block].number).collect();
        numbers.sort_unstable();
        numbers
    });
    for text in ["jumpTable", "frameInfo"].into_iter().filter_map(|field| function.header.raw(field)) {
        let named = text.split('%').filter_map(|rest| leading_number(rest.strip_prefix("bb.")?));
        for number in named.filter(|number| numbers.binary_search(number).is_err()) {
            checker.report_with(Place::Function, "a block is not in the function", format!("%bb.{number}"));
        }
    }
}
