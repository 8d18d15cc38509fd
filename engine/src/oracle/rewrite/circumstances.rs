//! What is unusual around a rewrite. One rewrite often has several bugs, each a circumstance that it forgets.

use super::Aspect;
use super::edits::{Diff, Side};
use crate::mir::{Function, Inst, Reg, RegFlags, RegOperand};

/// The circumstances in the first function around the rows `edits`.
pub(super) fn around(diff: &Diff, edits: &[usize]) -> impl Iterator<Item = Aspect> {
    let f = diff.before;
    let old = |row: usize| diff.rows[row].line.inst.filter(|_| diff.rows[row].only != Some(Side::After));
    let edited: Vec<_> = edits.iter().filter_map(|&row| old(row)).collect();
    let operands = || edited.iter().flat_map(|&inst| f[inst].regs()).filter(|operand| operand.reg.virt().is_some());
    let definitions = |reg: Reg| f.all_insts().filter(move |&inst| f[inst].defs().any(|def| def.reg == reg));

    // A rewrite relates an instruction to the producers of its operands, so the stretch from there counts.
    let is_producer = |inst: Inst| !f.is_copy(inst) || f[inst].uses().any(|source| is_mode(f, source));
    let feeds_an_edit =
        |inst: Inst| is_producer(inst) && f[inst].defs().any(|def| operands().any(|operand| operand.reg == def.reg));
    let end = edits.last().copied().unwrap_or(0);
    let start = (0..end).find(|&row| edits.contains(&row) || old(row).is_some_and(feeds_an_edit)).unwrap_or(end);
    let mut between = (start..end).filter(|row| !edits.contains(row)).filter_map(old);

    let copies_a_part = |inst: Inst| f.is_copy(inst) && f[inst].uses().any(|source| source.sub.is_some());
    let rows = [
        (Aspect::AcrossModeWrite, between.any(|inst| f[inst].defs().any(|def| is_mode(f, def)))),
        (Aspect::SeveralDefinitions, operands().any(|operand| definitions(operand.reg).nth(1).is_some())),
        (
            Aspect::Subregister,
            operands().any(|operand| operand.sub.is_some() || definitions(operand.reg).any(copies_a_part)),
        ),
        (Aspect::UndefOperand, operands().any(|operand| operand.is_use() && operand.has(RegFlags::UNDEF))),
    ];
    let general = rows.into_iter().filter(|row| row.1).map(|row| row.0);
    general.chain(super::vectors::circumstances(f, &edited, edits.len() == 2 * edited.len()))
}

/// Whether the register changes what other instructions do.
fn is_mode(function: &Function, operand: &RegOperand) -> bool {
    let name = operand.reg.phys().map(|reg| function.target().reg_name(reg));
    matches!(name, Some("exec" | "exec_lo" | "exec_hi" | "mode" | "m0" | "frm" | "vxrm"))
}
