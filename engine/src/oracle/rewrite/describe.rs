//! Describes a rewrite so that all hits of one bug read alike.
//!
//! An instruction that is on both sides is usually only the rewrite's material: any other would
//! have done. So it is named by its sort, while one that appears or vanishes is named by its family.

use std::collections::BTreeSet;

use super::Aspect;
use super::edits::{Diff, Side};
use crate::mir::{Function, Inst};
use crate::target::InstFlags;

pub(super) fn rewrite(diff: &Diff, edits: &[usize]) -> BTreeSet<Aspect> {
    let mut aspects = BTreeSet::new();
    if !diff.same_control_flow() {
        aspects.insert(Aspect::ControlFlow);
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
        |edit: &Edit| Some(sort(edit.function, edit.inst)).filter(|sort| matches!(sort, Sort::Load | Sort::Store));
    let is_same =
        |old: &Edit, new: &Edit| new.family() == old.family() || access(old).is_some() && access(old) == access(new);
    removed.retain(|old| {
        let position = added.iter().position(|new| is_same(old, new));
        position.map(|position| aspects.insert(kept(diff, old, &added.remove(position)))).is_none()
    });
    // A copy comes and goes with any rewrite of its users.
    if aspects.is_empty() || !only_copies {
        aspects.extend(removed.iter().map(|old| Aspect::Removed(old.family())));
        // A pass that only adds is expanding something, and what it adds depends on the operands.
        // Where it removes something, a move only puts a result where its readers expect it.
        let describe = |new: &Edit| {
            if removed.is_empty() {
                Some(Aspect::Expansion)
            } else {
                (!new.is_move()).then(|| Aspect::Added(new.family()))
            }
        };
        aspects.extend(added.iter().filter_map(describe));
    }
    // Users of what was removed get other operands in any rewrite.
    if aspects.len() > 1 {
        aspects.remove(&Aspect::OtherOperands);
    }
    aspects
}

struct Edit<'a> {
    row: usize,
    function: &'a Function,
    inst: Inst,
}

impl Edit<'_> {
    fn family(&self) -> String {
        family(self.function, self.inst)
    }

    fn is_move(&self) -> bool {
        let name = self.function.opcode_name(self.inst);
        ["PseudoVMV_V_V_", "V_MOV_B", "S_MOV_B"].iter().any(|start| name.starts_with(start))
    }

    fn has_suffix(&self, suffix: &str) -> bool {
        self.function.opcode_name(self.inst).ends_with(suffix)
    }
}

/// The opcode without its widths, LMUL, operand form, relation and encoding.
pub(in crate::oracle) fn family(function: &Function, inst: Inst) -> String {
    const FORMS: [&str; 28] = [
        "M", "MF", "E", "B", "U", "I", "F", "MASK", "TIED", "V", "VV", "VX", "VI", "VF", "VVM", "VXM", "VIM", "VS",
        "MM", "WV", "WX", "WI", "X", "e", "sdwa", "term", "FPR", "t",
    ];
    const RELATIONS: [&str; 8] = ["EQ", "NE", "LG", "LT", "LE", "GT", "GE", "T"];
    let name = function.opcode_name(inst);
    let name: String = name.trim_start_matches("Pseudo").chars().filter(|c| !c.is_ascii_digit()).collect();
    let parts = name
        .split('_')
        .enumerate()
        .filter(|(position, part)| *position == 0 || !(FORMS.contains(part) || RELATIONS.contains(part)));
    parts.map(|part| part.1).collect::<Vec<_>>().join("_")
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Call,
    Store,
    Load,
    Other,
}

fn sort(function: &Function, inst: Inst) -> Sort {
    let sorts = [
        (InstFlags::CALL, Sort::Call),
        (InstFlags::TERMINATOR, Sort::Other),
        (InstFlags::MAY_STORE, Sort::Store),
        (InstFlags::MAY_LOAD, Sort::Load),
    ];
    sorts.iter().find(|sort| function.desc(inst).is(sort.0)).map_or(Sort::Other, |sort| sort.1)
}

/// What happened to an instruction that both sides have.
fn kept(diff: &Diff, old: &Edit, new: &Edit) -> Aspect {
    let crossed = (old.row.min(new.row)..old.row.max(new.row)).filter(|&row| diff.rows[row].only.is_none());
    let crossed: Option<Vec<_>> =
        crossed.map(|row| diff.inst(row).map(|(function, inst)| sort(function, inst))).collect();
    let Some(crossed) = crossed else { return Aspect::MovesToBlock };
    let crosses_a_write = crossed.iter().any(|other| matches!(other, Sort::Call | Sort::Store));
    let gains = |suffix, from: &Edit, to: &Edit| !from.has_suffix(suffix) && to.has_suffix(suffix);
    match sort(old.function, old.inst) {
        Sort::Load if crosses_a_write => Aspect::LoadPastWrite,
        Sort::Store if crosses_a_write => Aspect::StorePastWrite,
        _ if gains("_MASK", old, new) => Aspect::BecomesMasked,
        _ if gains("_MASK", new, old) => Aspect::BecomesUnmasked,
        _ if gains("_sdwa", old, new) => Aspect::BecomesSdwa,
        _ if gains("_sdwa", new, old) => Aspect::LeavesSdwa,
        _ if diff.rows[old.row].line.key == diff.rows[new.row].line.key => Aspect::Moves,
        _ => Aspect::OtherOperands,
    }
}
