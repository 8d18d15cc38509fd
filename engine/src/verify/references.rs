//! Whatever an operand names exists: blocks, stack objects, constants and jump tables.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::Rule;
use super::checker::{Checker, Place};
use crate::mir::{Base, Operand, SymbolKind};

pub(super) fn check(checker: &mut Checker) {
    let function = checker.function;
    for &block in function.blocks() {
        for successor in function.successors(block).filter(|&block| function.block_position(block).is_none()) {
            checker.report_block(block, Rule::NoSuchBlock, successor);
        }
    }
    let constants = LazyCell::new(|| function.constants().iter().map(|entry| entry.id).collect::<FxHashSet<_>>());
    let tables = LazyCell::new(|| function.jump_tables().iter().map(|table| table.id).collect::<FxHashSet<_>>());
    let undeclared = |operand: &Operand| match (*operand, function.symbol(operand).map(|symbol| &symbol.kind)) {
        (Operand::Frame(id), _) if function.frame().object(id).is_none() => Some(function.operand_text(operand)),
        (_, Some(SymbolKind::ConstantPool(id))) if !constants.contains(id) => Some(format!("%const.{id}")),
        (_, Some(SymbolKind::JumpTable(id))) if !tables.contains(id) => Some(format!("%jump-table.{id}")),
        _ => None,
    };
    for inst in function.all_insts() {
        let accessed = function[inst].memory.iter().filter_map(|memory| match function.pointer(memory)?.base {
            Base::Frame(id) => Some(Operand::Frame(id)),
            _ => None,
        });
        for operand in function[inst].operands.iter().copied().chain(accessed) {
            if let Some(block) = operand.block().filter(|&block| function.block_position(block).is_none()) {
                checker.report_block(inst, Rule::NoSuchBlock, block);
            } else if let Some(name) = undeclared(&operand) {
                checker.report_with(inst, Rule::UndeclaredObject, name);
            }
        }
    }
    let numbers = LazyCell::new(|| function.blocks().iter().map(|&b| function[b].number).collect::<FxHashSet<_>>());
    for number in function.blocks_in_header().filter(|number| !numbers.contains(number)) {
        checker.report_with(Place::Function, Rule::NoSuchBlock, format!("%bb.{number}"));
    }
}
