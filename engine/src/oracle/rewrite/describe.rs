//! Words a rewrite so that all hits of one bug read alike.
//!
//! An instruction that is on both sides is usually only the rewrite's material: any other would
//! have done. So it is named by its sort, while one that appears or vanishes is named by its family.

use std::collections::BTreeSet;

use super::edits::{Diff, Side};
use crate::mir::{Function, Inst};
use crate::target::InstFlags;

const OTHER_OPERANDS: &str = "an instruction gets other operands";

pub(super) fn phrases(diff: &Diff, edits: &[usize]) -> BTreeSet<String> {
    let mut phrases = BTreeSet::new();
    if !diff.same_control_flow() {
        phrases.insert("control flow changes".to_owned());
    }
    let is_copy = |row: usize| diff.inst(row).is_some_and(|(function, inst)| function.is_copy(inst));
    let only_copies = edits.iter().all(|&row| is_copy(row));
    let side = |side| {
        let rows =
            edits.iter().filter(move |&&row| diff.rows[row].only == Some(side) && (only_copies || !is_copy(row)));
        rows.filter_map(|&row| diff.inst(row).map(|(function, inst)| Edit { row, function, inst })).collect::<Vec<_>>()
    };
    let (mut added, mut removed) = (side(Side::After), side(Side::Before));
    // An access is the same access in any form.
    let access =
        |edit: &Edit| Some(sort(edit.function, edit.inst)).filter(|sort| matches!(*sort, "a load" | "a store"));
    let is_same =
        |old: &Edit, new: &Edit| new.family() == old.family() || access(old).is_some() && access(old) == access(new);
    removed.retain(|old| {
        let position = added.iter().position(|new| is_same(old, new));
        position.map(|position| phrases.insert(kept(diff, old, &added.remove(position)))).is_none()
    });
    // A copy comes and goes with any rewrite of its users.
    if phrases.is_empty() || !only_copies {
        phrases.extend(removed.iter().map(|old| format!("{} is removed", old.family())));
        // A pass that only adds is expanding something, and what it adds depends on the operands.
        let describe = |new: &Edit| {
            if removed.is_empty() { "instructions are added".into() } else { format!("{} is added", new.family()) }
        };
        phrases.extend(added.iter().map(describe));
    }
    // Users of what was removed get other operands in any rewrite.
    if phrases.len() > 1 {
        phrases.remove(OTHER_OPERANDS);
    }
    phrases
}

struct Edit<'a> {
    row: usize,
    function: &'a Function,
    inst: Inst,
}

impl Edit<'_> {
    /// The opcode without its widths, LMUL, operand form, relation and encoding.
    fn family(&self) -> String {
        const FORMS: [&str; 28] = [
            "M", "MF", "E", "B", "U", "I", "F", "MASK", "TIED", "V", "VV", "VX", "VI", "VF", "VVM", "VXM", "VIM", "VS",
            "MM", "WV", "WX", "WI", "X", "e", "sdwa", "term", "FPR", "t",
        ];
        const RELATIONS: [&str; 8] = ["EQ", "NE", "LG", "LT", "LE", "GT", "GE", "T"];
        let name = self.function.opcode_name(self.inst);
        let name: String = name.trim_start_matches("Pseudo").chars().filter(|c| !c.is_ascii_digit()).collect();
        let parts = name
            .split('_')
            .enumerate()
            .filter(|(position, part)| *position == 0 || !(FORMS.contains(part) || RELATIONS.contains(part)));
        parts.map(|part| part.1).collect::<Vec<_>>().join("_")
    }

    fn has_suffix(&self, suffix: &str) -> bool {
        self.function.opcode_name(self.inst).ends_with(suffix)
    }
}

fn sort(function: &Function, inst: Inst) -> &'static str {
    let desc = function.desc(inst);
    let sorts = [
        (InstFlags::CALL, "a call"),
        (InstFlags::TERMINATOR, "a terminator"),
        (InstFlags::MAY_STORE, "a store"),
        (InstFlags::MAY_LOAD, "a load"),
    ];
    let by_flags = sorts.iter().find(|sort| desc.is(sort.0)).map(|sort| sort.1);
    by_flags.unwrap_or(if function.is_copy(inst) {
        "a copy"
    } else if function.is_phi(inst) {
        "a PHI"
    } else {
        "an operation"
    })
}

/// What happened to an instruction that both sides have.
fn kept(diff: &Diff, old: &Edit, new: &Edit) -> String {
    let crossed = (old.row.min(new.row)..old.row.max(new.row)).filter(|&row| diff.rows[row].only.is_none());
    let crossed: Vec<_> =
        crossed.map(|row| diff.inst(row).map_or("", |(function, inst)| sort(function, inst))).collect();
    let sort = sort(old.function, old.inst);
    if crossed.contains(&"") {
        return "an instruction moves to another block".into();
    }
    if matches!(sort, "a load" | "a store") && crossed.iter().any(|other| matches!(*other, "a call" | "a store")) {
        return format!("{sort} moves past a write to memory");
    }
    let forms = [("_MASK", "masked"), ("_sdwa", "SDWA")];
    let change = forms.iter().find_map(|&(suffix, form)| match (old.has_suffix(suffix), new.has_suffix(suffix)) {
        (false, true) => Some(format!("becomes {form}")),
        (true, false) => Some(format!("stops being {form}")),
        _ => None,
    });
    let moved = diff.rows[old.row].line.key == diff.rows[new.row].line.key;
    change.or(moved.then(|| "moves".into())).map_or(OTHER_OPERANDS.into(), |change| format!("an instruction {change}"))
}
