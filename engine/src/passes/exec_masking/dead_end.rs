//! Removes the instructions without effect that only an `S_ENDPGM` follows.
//!
//! Such an end reads no register, so from the last effect on nothing can be observed. Once a block is
//! empty, the same holds for the end of each predecessor that can go nowhere else. A physical
//! register that loses its definition also leaves the live-ins of the empty blocks after it.

use rustc_hash::FxHashMap;

use super::editor::Editor;
use crate::faults;
use crate::isa::amdgpu::Control;
use crate::mir::{Block, Function, Inst, LiveIn, MemFlags, MemOperand, Ordering};
use crate::passes::Guards;
use crate::target::{Generic, InstFlags, PhysReg};

/// The bits of an `INLINEASM`'s second operand for side effects, loads and stores.
const ASM_SIDE_EFFECTS: i64 = 1;
const ASM_LOADS: i64 = 8;
const ASM_STORES: i64 = 16;

/// `exit` has no successors.
pub(super) fn remove(editor: &mut Editor, exit: Block) {
    let function = &*editor.function;
    let is_bare_end = |&inst: &Inst| {
        editor.isa.control(function, inst) == Some(Control::EndProgram)
            && (function[inst].operands.len() == 1 || faults::planted("exec-dead-end-ignores-uses"))
    };
    let mut stack = Vec::from_iter(function.last_inst(exit).filter(is_bare_end).map(|_| exit));
    let mut visited = Vec::new();
    while let Some(block) = stack.pop() {
        let mut lost = Vec::new();
        if empty(editor, block, block == exit, &mut lost).is_some() {
            let predecessors = editor.intervals.cfg().predecessors(block).iter();
            stack.extend(predecessors.filter(|&&from| editor.function.successors(from).len() == 1));
        }
        visited.push((block, lost));
    }
    drop_live_ins(editor, visited);
}

/// `visited` lists each block before its predecessors, with the registers that it no longer defines.
fn drop_live_ins(editor: &mut Editor, visited: Vec<(Block, Vec<PhysReg>)>) {
    let target = editor.function.target();
    let mut dropped = FxHashMap::<Block, Vec<PhysReg>>::default();
    for (block, mut lost) in visited.into_iter().rev() {
        lost.extend(dropped.remove(&block).unwrap_or_default());
        let Some(next) = editor.function.successors(block).next() else { continue };
        let is_lost = |live_in: &mut LiveIn| lost.iter().any(|&reg| target.overlap(reg, live_in.reg));
        for live_in in editor.function[next].live_ins.extract_if(.., is_lost) {
            dropped.entry(next).or_default().push(live_in.reg);
            editor.guards.insert(Guards::LIVE_IN_LOST);
        }
    }
}

/// Removes instructions from the end of `block`, apart from a last jump. `None` if any other is left.
fn empty(editor: &mut Editor, block: Block, is_exit: bool, lost: &mut Vec<PhysReg>) -> Option<()> {
    let function = &*editor.function;
    let Some(last) = function.last_inst(block) else { return Some(()) };
    let flags = function.desc(last).flags & (InstFlags::BRANCH | InstFlags::BARRIER | InstFlags::INDIRECT_BRANCH);
    let stays = is_exit || flags == InstFlags::BRANCH | InstFlags::BARRIER;
    if !stays && flags.contains(InstFlags::BRANCH) {
        return None;
    }
    let mut next = if stays { function.previous_inst(last) } else { Some(last) };
    while let Some(inst) = next {
        next = editor.function.previous_inst(inst);
        if editor.function.is_debug(inst) {
            continue;
        }
        if has_effect(editor.function, inst) {
            return None;
        }
        editor.guards.require(Guards::UNUSUAL_OPERANDS, !editor.function.is_in_bundle(inst))?;
        lost.extend(editor.function[inst].defs().filter_map(|def| def.reg.phys()));
        editor.remove(inst);
    }
    Some(())
}

fn has_effect(function: &Function, inst: Inst) -> bool {
    let (data, desc) = (&function[inst], function.desc(inst));
    let asm = data.imm(1).filter(|_| function.generic(inst) == Some(Generic::InlineAsm)).unwrap_or(0);
    let is_ordered = |access: &MemOperand| {
        (access.flags.contains(MemFlags::VOLATILE) && !faults::planted("exec-dead-end-drops-volatile"))
            || function.atomic(access).is_some_and(|atomic| atomic.ordering != Some(Ordering::Unordered))
    };
    // A load that does not describe its access may be volatile.
    let loads = desc.is(InstFlags::MAY_LOAD) || asm & ASM_LOADS != 0;
    desc.is(InstFlags::MAY_STORE | InstFlags::BARRIER | InstFlags::CALL | InstFlags::SIDE_EFFECTS)
        || asm & (ASM_SIDE_EFFECTS | ASM_STORES) != 0
        || (loads && (data.memory.is_empty() || data.memory.iter().any(is_ordered)))
}
