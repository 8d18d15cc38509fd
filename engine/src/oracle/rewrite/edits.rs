//! The difference between two functions, as instructions removed and added.

use similar::DiffTag;

use crate::mir::text::diff_lines;
use crate::mir::{Function, Inst, Operand, RegFlags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Before,
    After,
}

/// A line of either function.
pub(super) struct Line {
    /// `None` for a block's label.
    pub inst: Option<Inst>,
    /// The line without what has no meaning at run time: classes, liveness flags, memory operands.
    pub key: String,
}

/// A line of the two functions merged.
pub(super) struct Row {
    pub line: Line,
    /// The one side that has it, or `None` if both do. A shared line is the first function's.
    pub only: Option<Side>,
    /// Rows between the same two shared lines have the same number.
    pub hunk: usize,
}

pub(super) struct Diff<'a> {
    pub before: &'a Function,
    pub after: &'a Function,
    pub rows: Vec<Row>,
}

impl<'a> Diff<'a> {
    pub fn new(before: &'a Function, after: &'a Function) -> Diff<'a> {
        let (old, new) = (lines(before), lines(after));
        let keys = [&old, &new].map(|lines| lines.iter().map(|line| line.key.as_str()).collect::<Vec<_>>());
        let operations = diff_lines(&keys[0], &keys[1]);
        let (mut old, mut new) = (old.into_iter(), new.into_iter());
        let mut rows = Vec::new();
        for (hunk, operation) in operations.iter().enumerate() {
            let shared = operation.tag() == DiffTag::Equal;
            let row = |side| move |line| Row { line, only: (!shared).then_some(side), hunk };
            rows.extend(old.by_ref().take(operation.old_range().len()).map(row(Side::Before)));
            rows.extend(new.by_ref().take(operation.new_range().len()).filter(|_| !shared).map(row(Side::After)));
        }
        Diff { before, after, rows }
    }

    /// The function that row `index` belongs to, and its instruction.
    pub fn inst(&self, index: usize) -> Option<(&'a Function, Inst)> {
        let row = &self.rows[index];
        Some((if row.only == Some(Side::After) { self.after } else { self.before }, row.line.inst?))
    }

    /// The rows that only one side has.
    pub fn edits(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&index| self.rows[index].only.is_some()).collect()
    }

    /// The names of the explicit registers of row `index`, each with whether it is written.
    pub fn registers(&self, index: usize) -> Vec<(String, bool)> {
        let Some((function, inst)) = self.inst(index) else { return Vec::new() };
        let explicit = function[inst].explicit().iter().filter_map(Operand::reg);
        explicit.map(|operand| (function.reg_text(operand.reg), operand.is_def())).collect()
    }

    /// Whether the two have the same blocks and edges.
    pub fn same_control_flow(&self) -> bool {
        let edges = |f: &Function| {
            let sorted =
                |&block| f.successors(block).map(|to| f.block_position(to)).collect::<std::collections::BTreeSet<_>>();
            f.blocks().iter().map(sorted).collect::<Vec<_>>()
        };
        edges(self.before) == edges(self.after)
            && self.rows.iter().all(|row| row.only.is_none() || row.line.inst.is_some())
    }
}

fn lines(function: &Function) -> Vec<Line> {
    let mut lines = Vec::new();
    for (position, &block) in function.blocks().iter().enumerate() {
        lines.push(Line { inst: None, key: format!("bb.{position}") });
        lines.extend(function.insts(block).map(|inst| Line { inst: Some(inst), key: key(function, inst) }));
    }
    lines
}

fn key(function: &Function, inst: Inst) -> String {
    let mut key = format!("{} {:x}", function.opcode_name(inst), function[inst].flags.bits());
    for operand in function[inst].explicit() {
        key += &match *operand {
            Operand::Reg(reg) => format!(
                " {}{:?}{}",
                function.reg_text(reg.reg),
                reg.sub,
                if reg.has(RegFlags::UNDEF) { "?" } else { "" }
            ),
            Operand::Block(block) => format!(" bb.{:?}", function.block_position(block)),
            _ => format!(" {}", function.operand_text(operand)),
        };
    }
    let implicit = function[inst].regs().filter(|reg| reg.is_implicit());
    key.extend(implicit.map(|reg| format!(" {}", function.reg_text(reg.reg).replace("$vcc_lo", "$vcc"))));
    key
}
