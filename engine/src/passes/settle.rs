//! Brings a function into line with its live intervals, as computing them does in LLVM.
//!
//! Intervals replace kill flags, so those go. A definition that nothing reads is marked `dead`, and
//! a definition of a part that has no earlier value is marked `undef`. A register whose values are
//! not connected is split into several.

use crate::analysis::{LiveIntervals, Slot, operands_naming};
use crate::mir::{Function, InstData, Reg, RegFlags, RegOperand, VReg};
use crate::target::PhysReg;

/// Settles every register, and says whether that changed anything.
pub(super) fn function(function: &mut Function, intervals: &mut LiveIntervals) -> bool {
    let live_ins = function.entry().into_iter().flat_map(|entry| &function[entry].live_ins);
    let live_ins: Vec<_> = live_ins.map(|live_in| live_in.reg).collect();
    let all = function.vregs().collect();
    clear_kills(function, &live_ins) | registers(function, intervals, all)
}

/// Clears the kill flags of virtual registers and of whatever overlaps `physical`.
pub(super) fn clear_kills(function: &mut Function, physical: &[PhysReg]) -> bool {
    let target = function.target();
    let is_tracked = |operand: &&mut RegOperand| match operand.reg {
        Reg::Phys(reg) => physical.iter().any(|&other| target.overlap(reg, other) && !target.is_reserved(other)),
        _ => true,
    };
    let mut changed = false;
    for inst in function.all_insts().collect::<Vec<_>>() {
        for operand in function[inst].regs_mut().filter(|operand| operand.has(RegFlags::KILL)).filter(is_tracked) {
            operand.flags -= RegFlags::KILL;
            changed = true;
        }
    }
    changed
}

/// Marks the definitions of `regs` and splits them. The intervals must be current, and stay so.
pub(super) fn registers(function: &mut Function, intervals: &mut LiveIntervals, regs: Vec<VReg>) -> bool {
    let mut marks = Vec::new();
    for &reg in &regs {
        let range = &intervals.interval(reg).main;
        for segment in range.segments() {
            let Slot::Def(inst) = segment.start else { continue };
            let mut defs = operands_naming(&function[inst], reg).filter(|operand| operand.is_def());
            if segment.end == segment.start && defs.clone().any(|def| !def.has(RegFlags::DEAD)) {
                marks.push((inst, reg, RegFlags::DEAD));
            }
            if defs.any(RegOperand::reads) && intervals.value_before(function, range, inst).is_none() {
                marks.push((inst, reg, RegFlags::UNDEF));
            }
        }
    }
    let has_marks = !marks.is_empty();
    for (inst, reg, flag) in marks {
        let mark = |data: &mut InstData| {
            let defs = data.regs_mut().filter(|operand| operand.is_def() && operand.reg == reg.into());
            defs.filter(|def| flag == RegFlags::DEAD || def.sub.is_some()).for_each(|def| def.flags |= flag);
        };
        // A dead flag has no bearing on any interval.
        if flag == RegFlags::DEAD { mark(&mut function[inst]) } else { intervals.edit(function, inst, mark) }
    }
    intervals.update(function);

    // One instruction may be renamed for several registers, so each split contributes only its own operands.
    let scattered: Vec<_> = regs.into_iter().filter(|&reg| !intervals.is_connected(function, reg)).collect();
    let splits: Vec<_> = scattered.into_iter().map(|reg| (reg, intervals.split(function, reg))).collect();
    for (reg, renamed) in &splits {
        for (inst, operands) in renamed {
            intervals.edit(function, *inst, |data| {
                let pairs = data.operands.iter_mut().zip(operands);
                pairs.filter(|(old, _)| old.vreg() == Some(*reg)).for_each(|(old, new)| *old = *new);
            });
        }
    }
    intervals.update(function);
    has_marks || !splits.is_empty()
}
