//! Finds the few edits, among all that a pass made, that cause a failure.
//!
//! The edits are split into groups that can be undone on their own. A group is undone for good if
//! the function still breaks the same rule, or goes wrong at the same place with the same value. No pass runs, so this is
//! cheap enough for every failure of a campaign.

use rustc_hash::{FxHashMap, FxHashSet};

use super::edits::{Diff, Side};
use crate::interp::{self, Equivalence, Settings, Witness};
use crate::mir::Function;
use crate::mir::text::parse_document;
use crate::verify::{Rules, verify};

/// Up to this many groups are undone one at a time. More are first tried in halves, quarters and so on.
const FEW_GROUPS: usize = 16;
/// How many mixtures of the two functions are run at most.
const MAX_TRIALS: usize = 128;

/// The start states up to the witness's own.
pub(in crate::oracle) fn states_of(witness: &Witness) -> Settings {
    Settings { states: witness.state + 1, ..witness.settings }
}

/// The rows of the edits that `witness` needs.
pub(super) fn essential_edits(diff: &Diff, witness: &Witness) -> Vec<usize> {
    let same = |other: &Witness| {
        other.state == witness.state
            && other.differences.first().zip(witness.differences.first()).is_some_and(|(a, b)| a.is_like(b))
    };
    edits_needed_for(
        diff,
        |hybrid| matches!(interp::refines(diff.before, hybrid, &states_of(witness)), Equivalence::Differs(other) if same(&other)),
    )
}

/// The rows of the edits that break a rule. That is all of them if our verifier does not know the rule.
pub(super) fn malformed_edits(diff: &Diff) -> Vec<usize> {
    let first = |rules| Some((rules, verify(diff.after, rules).first()?.broken));
    let Some((rules, broken)) = first(Rules::Llvm).or_else(|| first(Rules::Strict)) else { return diff.edits() };
    edits_needed_for(diff, |hybrid| verify(hybrid, rules).iter().any(|violation| violation.broken == broken))
}

fn edits_needed_for(diff: &Diff, fails: impl Fn(&Function) -> bool) -> Vec<usize> {
    let has_bundles = |function: &Function| function.all_insts().any(|inst| function[inst].bundled);
    if !diff.same_control_flow() || has_bundles(diff.before) || has_bundles(diff.after) {
        return diff.edits();
    }
    let is_still_wrong = |groups: &[Vec<usize>]| {
        hybrid(diff, &groups.concat().into_iter().collect()).is_some_and(|hybrid| fails(&hybrid))
    };
    let (mut groups, mut trials, mut size) = (groups(diff), 0, usize::MAX);
    while size > 1 {
        size = if groups.len() <= FEW_GROUPS { 1 } else { size.min(groups.len()) / 2 };
        for start in (0..groups.len()).step_by(size).rev() {
            let rest = [&groups[..start], &groups[groups.len().min(start + size)..]].concat();
            trials += 1;
            if trials <= MAX_TRIALS && !rest.is_empty() && is_still_wrong(&rest) {
                groups = rest;
            }
        }
        size = if trials > MAX_TRIALS { 0 } else { size };
    }
    let mut edits = groups.concat();
    edits.sort_unstable();
    edits
}

/// Edits belong together if they write the same register, mention one that only one side defines,
/// are one instruction in two places, or are neighbours with the same opcode or with no result to tell by.
fn groups(diff: &Diff) -> Vec<Vec<usize>> {
    let edits = diff.edits();
    let registers: Vec<_> = edits.iter().map(|&row| diff.registers(row)).collect();
    let mut definers = FxHashMap::<&str, [bool; 2]>::default();
    for (&row, registers) in edits.iter().zip(&registers) {
        for (name, _) in registers.iter().filter(|register| register.1) {
            definers.entry(name).or_default()[usize::from(diff.rows[row].only == Some(Side::After))] = true;
        }
    }

    let mut leader: Vec<_> = (0..edits.len()).collect();
    let root = |leader: &[usize], mut at: usize| {
        while leader[at] != at {
            at = leader[at];
        }
        at
    };
    let mut first_with = FxHashMap::<String, usize>::default();
    for (at, (&row, registers)) in edits.iter().zip(&registers).enumerate() {
        let one_sided =
            |name: &str| name.starts_with('%') && definers.get(name).is_some_and(|sides| sides[0] != sides[1]);
        let linking =
            registers.iter().filter(|(name, written)| *written || one_sided(name)).map(|register| register.0.clone());
        let no_result = registers.iter().all(|register| !register.1).then(|| format!("hunk {}", diff.rows[row].hunk));
        let in_place =
            diff.inst(row).map(|(function, inst)| format!("{} in {}", function.opcode_name(inst), diff.rows[row].hunk));
        for link in linking.chain(no_result).chain(in_place).chain([diff.rows[row].line.key.clone()]) {
            let (a, b) = (root(&leader, *first_with.entry(link).or_insert(at)), root(&leader, at));
            leader[a.max(b)] = a.min(b);
        }
    }
    let mut groups = vec![Vec::new(); edits.len()];
    for (at, &row) in edits.iter().enumerate() {
        groups[root(&leader, at)].push(row);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// The first function with only the edits in rows `applied`.
fn hybrid(diff: &Diff, applied: &FxHashSet<usize>) -> Option<Function> {
    let mut text = String::from("name: hybrid\nbody: |\n");
    let mut blocks = diff.before.blocks().iter();
    for (index, row) in diff.rows.iter().enumerate() {
        if row.only.is_some_and(|side| applied.contains(&index) != (side == Side::After)) {
            continue;
        }
        text += &match diff.inst(index) {
            Some((function, inst)) => format!("    {}\n", function.inst_text(inst)),
            None => format!("  bb.{}:\n", diff.before[*blocks.next()?].number),
        };
    }
    let mut hybrid = parse_document(&text, diff.before.target(), None).ok()?;
    hybrid.name = diff.before.name.clone();
    hybrid.set_ir(diff.before.ir().cloned());
    hybrid.header = diff.after.header.clone();
    hybrid.header.live_ins.clear();
    for (position, &original) in diff.before.blocks().iter().enumerate() {
        let block = hybrid.blocks()[position];
        hybrid[block].live_ins.clone_from(&diff.before[original].live_ins);
    }
    Some(hybrid)
}
