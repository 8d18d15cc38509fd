//! What is unusual around a rewrite. One rewrite often has several bugs, each a circumstance that it forgets.

use super::Aspect;
use super::edits::{Diff, Side};
use crate::analysis::{Cfg, DefUse, Dominators, Loops};
use crate::mir::{Function, Inst, Reg, RegFlags, RegOperand};
use crate::target::{Arch, InstFlags};

/// Among more edits than this, readers are not told from the rest. The function is still to be reduced then.
const MAX_EDITS: usize = 32;

/// The circumstances in the first function around the rows `edits`.
pub(super) fn around(diff: &Diff, edits: &[usize]) -> impl Iterator<Item = Aspect> {
    let f = diff.before;
    let old = |row: usize| diff.rows[row].line.inst.filter(|_| diff.rows[row].only != Some(Side::After));
    let edited: Vec<_> = edits.iter().filter_map(|&row| old(row)).collect();
    let (kept, all_edited) = (edits.len() == 2 * edited.len(), edited.clone());
    let edited: Vec<_> =
        edited.into_iter().filter(|&inst| edits.len() > MAX_EDITS || !merely_reads(diff, edits, inst)).collect();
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
    general.chain(across_blocks(f, &edited)).chain(super::vectors::circumstances(f, &all_edited, kept))
}

/// Whether `inst` is a copy, a PHI or a store that stays, and only reads another register because the old one is gone.
fn merely_reads(diff: &Diff, edits: &[usize], inst: Inst) -> bool {
    let f = diff.before;
    let added = || edits.iter().filter(|&&row| diff.rows[row].only == Some(Side::After));
    let stays = added().filter_map(|&row| diff.inst(row)).any(|(after, new)| after[new].opcode == f[inst].opcode);
    let writes = |side, name: &String| {
        let rows = edits.iter().filter(|&&row| diff.rows[row].only == Some(side));
        rows.flat_map(|&row| diff.registers(row)).any(|(register, is_written)| is_written && register == *name)
    };
    let is_gone = |name: String| writes(Side::Before, &name) && !writes(Side::After, &name);
    (f.is_copy(inst) || f.is_phi(inst) || f.desc(inst).is(InstFlags::MAY_STORE))
        && stays
        && f[inst].uses().map(|operand| f.reg_text(operand.reg)).any(is_gone)
}

/// How the values that the `edited` instructions read come to them, through any copies. On AMDGPU
/// that decides which lanes hold them.
fn across_blocks(f: &Function, edited: &[Inst]) -> Vec<Aspect> {
    const MAX_COPIES: usize = 16;
    if f.blocks().len() == 1 || f.target().arch() != Arch::Amdgpu {
        return Vec::new();
    }
    let (cfg, def_use) = (Cfg::new(f), DefUse::new(f));
    let loops = Loops::new(f, &cfg, &Dominators::new(f, &cfg));
    let producer = |operand: &RegOperand| def_use.only_def(operand.reg.virt()?);
    let mut aspects = Vec::new();
    for (&reader, operand) in edited.iter().flat_map(|reader| f[*reader].uses().map(move |operand| (reader, operand))) {
        let copied = |&inst: &Inst| f[inst].uses().next().filter(|_| f.is_copy(inst)).and_then(producer);
        let Some(source) = std::iter::successors(producer(operand), copied).take(MAX_COPIES).last() else { continue };
        let Some((from, to)) = f.block_of(source).zip(f.block_of(reader)) else { continue };
        let left = loops.around(from).filter(|&around| !loops.contains(around, to)).count();
        aspects.extend([Aspect::LeavesLoop, Aspect::LeavesLoopNest].into_iter().take(left));
        let is_header = loops.innermost(from).is_some_and(|innermost| innermost.header == from);
        aspects.extend(f.is_phi(source).then_some(if is_header { Aspect::LoopPhi } else { Aspect::JoinPhi }));
    }
    aspects
}

/// Whether the register changes what other instructions do.
fn is_mode(function: &Function, operand: &RegOperand) -> bool {
    let name = operand.reg.phys().map(|reg| function.target().reg_name(reg));
    matches!(name, Some("exec" | "exec_lo" | "exec_hi" | "mode" | "m0" | "frm" | "vxrm"))
}
