//! The constant pool and the jump tables.

use super::{Function, Yaml};
use crate::ir::Constant;
use crate::target::Arch;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PoolEntry {
    /// The `N` of `%const.N`.
    pub id: u32,
    /// The type and the value, as in IR.
    pub text: Box<str>,
    /// `None` for an entry that cannot be read.
    pub value: Option<Constant>,
    pub alignment: Option<u64>,
}

pub(super) fn read_constants(function: &Function) -> Vec<PoolEntry> {
    let entry = |entry: &Yaml| {
        let text = entry.get("value").and_then(Yaml::text).unwrap_or_default();
        let parse = |text: &str| Constant::parse(text, function.ir().map(|ir| &**ir), function.data_layout());
        // RISC-V's own entries are addresses for the large code model, and are printed as the bare name.
        let is_address = function.target().arch() == Arch::Riscv && entry.value("isTargetSpecific") == Some(true);
        let value = if is_address { parse(&format!("ptr @\"{text}\"")) } else { parse(text) };
        Some(PoolEntry { id: entry.value("id")?, text: text.into(), value, alignment: entry.value("alignment") })
    };
    function.header.value("constants").items().iter().filter_map(entry).collect()
}

/// What an entry of a jump table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JumpTableKind {
    /// The block's address, as wide as a pointer.
    BlockAddress,
    /// The block's address less the table's.
    LabelDifference32,
    LabelDifference64,
    /// On RISC-V, the block's address in 32 bits.
    Custom32,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct JumpTable {
    /// The `N` of `%jump-table.N`.
    pub id: u32,
    pub kind: JumpTableKind,
    /// By the `N` of their `bb.N`.
    pub blocks: Vec<u32>,
}

pub(super) fn read_jump_tables(function: &Function) -> Vec<JumpTable> {
    let all = function.header.value("jumpTable");
    let kind = match all.get("kind").and_then(Yaml::text) {
        Some("block-address") => JumpTableKind::BlockAddress,
        Some("label-difference32") => JumpTableKind::LabelDifference32,
        Some("label-difference64") => JumpTableKind::LabelDifference64,
        Some("custom32") => JumpTableKind::Custom32,
        _ => JumpTableKind::Other,
    };
    let table = |entry: &Yaml| {
        let blocks = entry.list("blocks").iter().filter_map(Yaml::block_number).collect();
        Some(JumpTable { id: entry.value("id")?, kind, blocks })
    };
    all.list("entries").iter().filter_map(table).collect()
}
