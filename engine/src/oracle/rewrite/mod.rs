//! What a pass changed in a function, and which of those changes made it wrong.

mod aspect;
mod circumstances;
mod describe;
mod edits;
mod localise;
mod vectors;

use std::collections::BTreeSet;

pub(crate) use aspect::Aspect;
use cranelift_entity::SecondaryMap;
pub(super) use describe::family;
use edits::{Diff, Side};
pub(super) use localise::states_of;

use crate::interp::Witness;
use crate::mir::{Function, Inst, VReg, VRegName};

/// How many unchanged lines an excerpt shows on each side of an edit.
const CONTEXT: usize = 3;

/// The rewrite that a witness exposes. The registers of `after` must have the names that they have in `before`.
pub(super) fn aspects(before: &Function, after: &Function, witness: &Witness) -> BTreeSet<Aspect> {
    let diff = Diff::new(before, after);
    let edits = localise::essential_edits(&diff, witness);
    let mut aspects = describe::rewrite(&diff, &edits);
    aspects.extend(circumstances::around(&diff, &edits));
    aspects
}

/// What the rewrite that breaks a rule removes. Finer detail would split one bug into many.
pub(super) fn removals(before: &Function, after: &Function) -> BTreeSet<Aspect> {
    let diff = Diff::new(before, after);
    let mut aspects = describe::rewrite(&diff, &localise::malformed_edits(&diff));
    aspects.retain(|aspect| matches!(aspect, Aspect::Removed(_)));
    aspects
}

/// How outlined code is called. Which instructions went there says nothing about the cause.
pub(super) fn outlined_calls(after: &Function) -> BTreeSet<Aspect> {
    let calls_outlined = |&inst: &Inst| {
        after[inst].operands.iter().filter_map(|operand| after.symbol(operand)).any(|it| it.outlined().is_some())
    };
    after.all_insts().filter(calls_outlined).map(|inst| Aspect::Added(describe::family(after, inst))).collect()
}

/// The families of the instructions that do the function's work.
pub(super) fn contents(function: &Function) -> BTreeSet<Aspect> {
    let working = function.all_insts().filter(|&inst| !function.desc(inst).is(crate::target::InstFlags::RETURN));
    working.map(|inst| Aspect::Holds(describe::family(function, inst))).collect()
}

/// The edits that a witness needs, with the lines around them.
pub(crate) struct Excerpt {
    /// Each line starts with `-`, `+` or a space.
    pub hunks: Vec<Vec<String>>,
    /// How many further lines the pass removed or added.
    pub left_out: usize,
}

pub(crate) fn excerpt(before: &Function, after: &Function, witness: &Witness) -> Excerpt {
    let diff = Diff::new(before, after);
    let edits = localise::essential_edits(&diff, witness);
    let is_essential = |row: &usize| edits.binary_search(row).is_ok();
    let shown: Vec<_> =
        (0..diff.rows.len()).filter(|row| diff.rows[*row].only != Some(Side::After) || is_essential(row)).collect();
    let is_near =
        |&at: &usize| shown[at.saturating_sub(CONTEXT)..shown.len().min(at + CONTEXT + 1)].iter().any(is_essential);
    let line = |&at: &usize| {
        let row = shown[at];
        let mark = match diff.rows[row].only.filter(|_| is_essential(&row)) {
            Some(Side::Before) => '-',
            Some(Side::After) => '+',
            None => ' ',
        };
        match diff.inst(row) {
            Some((function, inst)) => format!("{mark}    {}", function.inst_text(inst)),
            None => format!("{mark}  {}:", diff.rows[row].line.key),
        }
    };
    let near: Vec<_> = (0..shown.len()).filter(is_near).collect();
    let hunks = near.chunk_by(|a, b| a + 1 == *b).map(|run| run.iter().map(line).collect()).collect();
    Excerpt { hunks, left_out: diff.edits().len() - edits.len() }
}

/// Gives the registers of llc's output the numbers that they had in its input.
///
/// llc numbers registers in the order in which its reader meets them. Named ones keep their names.
pub(super) fn restore_names(before: &Function, after: &mut Function) {
    let listed =
        before.vregs().filter(|&reg| before[reg].declared || before[reg].hint.is_some() || before[reg].flags.is_some());
    let listed: Vec<_> = listed.filter(|&reg| matches!(before[reg].name, VRegName::Number(_))).collect();
    let live_ins = before.header.live_ins.iter().filter_map(|live_in| live_in.1);
    let operands = before.all_insts().flat_map(|inst| before[inst].regs()).filter_map(|operand| operand.reg.virt());
    let mut seen = SecondaryMap::<VReg, bool>::new();
    let met =
        listed.into_iter().chain(live_ins).chain(operands).filter(|&reg| !std::mem::replace(&mut seen[reg], true));
    let number = |reg: VReg| if let VRegName::Number(number) = before[reg].name { Some(number) } else { None };
    let numbers: Vec<_> = met.map(number).collect();
    let fresh = numbers.iter().flatten().max().map_or(0, |highest| highest + 1);

    for reg in after.vregs() {
        if let VRegName::Number(given) = after[reg].name {
            let own = numbers.get(given as usize).copied().flatten();
            after[reg].name =
                VRegName::Number(own.unwrap_or(fresh.saturating_add(given.saturating_sub(numbers.len() as u32))));
            after[reg].declared = false;
        }
    }
}
