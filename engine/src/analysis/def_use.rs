//! Where each virtual register is defined and used.

use super::groups::Groups;
use crate::mir::{Function, Inst, VReg};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub inst: Inst,
    pub operand: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DefUse {
    defs: Groups<VReg, Site>,
    uses: Groups<VReg, Site>,
}

impl DefUse {
    pub fn new(function: &Function) -> DefUse {
        let mut defs = Vec::with_capacity(function.inst_capacity());
        let mut uses = Vec::with_capacity(2 * function.inst_capacity());
        for inst in function.all_insts().filter(|&inst| !function.is_debug(inst)) {
            for (index, operand) in function[inst].operands.iter().enumerate() {
                if let Some((operand, reg)) = operand.reg().zip(operand.vreg()) {
                    let sites = if operand.is_def() { &mut defs } else { &mut uses };
                    sites.push((reg, Site { inst, operand: index as u32 }));
                }
            }
        }
        DefUse { defs: Groups::new(&defs), uses: Groups::new(&uses) }
    }

    /// In layout order.
    pub fn defs(&self, reg: VReg) -> &[Site] {
        &self.defs[reg]
    }

    /// In layout order, `undef` ones too.
    pub fn uses(&self, reg: VReg) -> &[Site] {
        &self.uses[reg]
    }

    /// The instruction that defines `reg`, if one operand alone does.
    pub fn only_def(&self, reg: VReg) -> Option<Inst> {
        if let [site] = self.defs(reg) { Some(site.inst) } else { None }
    }
}
