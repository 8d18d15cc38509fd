//! Brings a function into line with its live intervals, as computing them does in LLVM.
//!
//! Intervals replace kill flags, so those go. A definition that nothing reads is marked `dead`, and
//! a register whose values are not connected is split into several. Registers that a bundle defines
//! are left alone, because the intervals take its header and its members for separate instructions.

use crate::analysis::{LiveIntervals, Slot, operands_naming};
use crate::mir::{Function, Inst, Reg, RegFlags, RegOperand, VReg};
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
        Reg::Phys(reg) => physical.iter().any(|&other| target.overlap(reg, other)),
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

/// Marks the dead definitions of `regs` and splits them. The intervals must be current, and stay so.
pub(super) fn registers(function: &mut Function, intervals: &mut LiveIntervals, mut regs: Vec<VReg>) -> bool {
    regs.retain(|&reg| !definitions(intervals, reg).any(|(inst, _)| function.is_in_bundle(inst)));
    let mut has_marked = false;
    for &reg in &regs {
        for (inst, _) in definitions(intervals, reg).filter(|&(_, is_read)| !is_read) {
            for def in function[inst].regs_mut().filter(|operand| operand.is_def() && operand.reg == reg.into()) {
                has_marked |= !def.has(RegFlags::DEAD);
                def.flags |= RegFlags::DEAD;
            }
        }
    }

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
    has_marked || !splits.is_empty()
}

/// Marks `undef` each definition of a part whose register has lost its earlier value.
pub(super) fn orphaned_parts(function: &mut Function, intervals: &mut LiveIntervals, regs: &[VReg]) {
    let is_orphan = |&(inst, reg): &(Inst, VReg)| {
        operands_naming(&function[inst], reg).any(|operand| operand.is_def() && operand.reads())
            && intervals.value_before(function, &intervals.interval(reg).main, inst).is_none()
    };
    let defs = regs.iter().flat_map(|&reg| definitions(intervals, reg).map(move |(inst, _)| (inst, reg)));
    for (inst, reg) in defs.filter(is_orphan).collect::<Vec<_>>() {
        intervals.edit(function, inst, |data| {
            let defs = data.regs_mut().filter(|operand| operand.is_def() && operand.reg == reg.into());
            defs.for_each(|def| def.flags |= RegFlags::UNDEF);
        });
    }
    intervals.update(function);
}

/// Each instruction that defines `reg`, and whether that value is read.
fn definitions(intervals: &LiveIntervals, reg: VReg) -> impl Iterator<Item = (Inst, bool)> {
    intervals.interval(reg).main.segments().iter().filter_map(|segment| match segment.start {
        Slot::Def(inst) => Some((inst, segment.end != segment.start)),
        _ => None,
    })
}

impl Function {
    pub(super) fn is_in_bundle(&self, inst: Inst) -> bool {
        self[inst].bundled || self.next_inst(inst).is_some_and(|next| self[next].bundled)
    }
}
