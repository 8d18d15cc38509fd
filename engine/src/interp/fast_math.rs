//! Finds the instructions on which `contract` and `reassoc` allow nothing.
//!
//! These flags let a pass combine two instructions that both have one, where one uses the other's result.
//! An instruction without such a neighbour keeps its exact result. Integer division on AMDGPU relies on that.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{Function, Inst, MiFlags, Reg, VReg};

pub(super) const FUSIBLE: MiFlags = MiFlags::CONTRACT.union(MiFlags::REASSOC);

/// Registers between which values are copied. `None` stands for all physical ones.
#[derive(Default)]
struct Groups(FxHashMap<Option<VReg>, Option<VReg>>);

impl Groups {
    fn of(&mut self, reg: Reg) -> Option<VReg> {
        let mut root = reg.virt();
        while let Some(&parent) = self.0.get(&root) {
            root = parent;
        }
        if root != reg.virt() {
            self.0.insert(reg.virt(), root);
        }
        root
    }

    fn join(&mut self, a: Reg, b: Reg) {
        let (a, b) = (self.of(a), self.of(b));
        if a != b {
            self.0.insert(a, b);
        }
    }
}

pub(super) fn isolated(function: &Function) -> FxHashSet<Inst> {
    let mut groups = Groups::default();
    // Passes do not look through physical registers while there are virtual ones.
    for data in function.all_insts().filter(|&inst| function.generic(inst).is_some()).map(|inst| &function[inst]) {
        let mut virtuals = data.regs().map(|operand| operand.reg).filter(|reg| reg.virt().is_some());
        if let Some(first) = virtuals.next() {
            virtuals.for_each(|other| groups.join(other, first));
        }
    }
    let flagged: Vec<_> = function.all_insts().filter(|&inst| function[inst].flags.intersects(FUSIBLE)).collect();
    let mut operands = |inst: Inst| -> Vec<_> {
        let explicit = function[inst].regs().filter(|operand| !operand.is_implicit() && operand.reg != Reg::None);
        explicit.map(|operand| (groups.of(operand.reg), operand.is_def())).collect()
    };
    let operands: Vec<_> = flagged.iter().map(|&inst| operands(inst)).collect();
    // For the definitions and for the uses of each group: the only flagged instruction with one, or `None` for several.
    let mut owners = FxHashMap::<_, Option<Inst>>::default();
    for (&inst, operands) in flagged.iter().zip(&operands) {
        for &operand in operands {
            owners
                .entry(operand)
                .and_modify(|owner| *owner = owner.filter(|&other| other == inst))
                .or_insert(Some(inst));
        }
    }
    let is_alone = |inst, &(group, is_def): &(Option<VReg>, bool)| {
        owners.get(&(group, !is_def)).is_none_or(|&owner| owner == Some(inst))
    };
    let alone = flagged
        .iter()
        .zip(&operands)
        .filter(|(inst, operands)| operands.iter().all(|operand| is_alone(**inst, operand)));
    alone.map(|(&inst, _)| inst).collect()
}
