//! ```text
//! %saved = S_OR_SAVEEXEC %lanes               %then = S_OR_SAVEEXEC %lanes
//! %then = S_AND $exec, %saved           =>
//! $exec = S_XOR_term $exec, %then             $exec = S_XOR_term $exec, %then
//! ```
//!
//! The first instruction saves exec and then only adds to it. While exec stays as it is, the AND
//! therefore gives `%saved` back. It can go if nothing else reads `%saved` or its SCC, and if `%then`
//! is free from the first instruction on.

use super::editor::Editor;
use super::span;
use crate::analysis::operands_naming;
use crate::faults;
use crate::mir::{Block, Inst};
use crate::passes::Guards;

pub(super) fn fold(editor: &mut Editor, block: Block) -> Option<()> {
    let (function, masks) = (&*editor.function, &editor.isa.masks);
    let save = function.first_inst(block).filter(|&inst| function[inst].opcode == masks.or_saveexec)?;
    let xor = function.insts(block).find(|&inst| function[inst].opcode == masks.xor_term)?;
    let then = *function[xor].reg(2).filter(|_| editor.is_exec(function[xor].operands.get(1)))?;
    let and = span::between(function, save, xor).find(|&inst| {
        let data = &function[inst];
        data.opcode == masks.and
            && data.reg(0).is_some_and(|def| def.reg == then.reg)
            && editor.is_exec(data.operands.get(1))
    })?;
    let span = || span::between(function, save, and).filter(|&inst| !function.is_debug(inst));
    let defines_exec = |inst: Inst| function[inst].defs().any(|def| function.overlaps(def, masks.exec));
    if span().any(defines_exec) && !faults::planted("exec-else-across-exec-write") {
        return None;
    }

    let (saved, result) = (function[save].reg(0)?, function[and].reg(0)?);
    let is_plain = editor.is_plain(and) && !function.is_in_bundle(save) && saved.sub.is_none() && result.sub.is_none();
    let regs = saved.reg.virt().zip(then.reg.virt());
    editor.guards.require(Guards::UNUSUAL_OPERANDS, is_plain && regs.is_some())?;
    let (saved, then) = regs?;
    let reads_saved = function[and].reg(2).is_some_and(|mask| mask.reg == saved.into() && mask.sub.is_none());
    editor.guards.require(Guards::ELSE_MASK_DIFFERS, reads_saved)?;

    let names = |inst: Inst, reg| operands_naming(&function[inst], reg).next().is_some();
    let is_read_elsewhere = saved != then && editor.counts(saved).uses > 1 && !faults::planted("exec-else-second-use");
    let is_needed = is_read_elsewhere
        || span().any(|inst| names(inst, saved) || names(inst, then))
        || (function.is_live_after(and, masks.scc) && !faults::planted("exec-else-live-scc"));
    editor.guards.require(Guards::ELSE_RESULT_NEEDED, !is_needed)?;

    editor.edit(save, |data| data.regs_mut().take(1).for_each(|def| def.reg = then.into()));
    editor.remove(and);
    Some(())
}
