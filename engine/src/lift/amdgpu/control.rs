//! Branches, structured control flow, and moves between lanes.

use super::Decoded;
use crate::isa::amdgpu::{Condition, Control, Isa, Role};
use crate::lift::Lifter;
use crate::lift::registers::Content;
use crate::lift::value::{Ty, Value};

impl Lifter<'_> {
    pub(super) fn control(&mut self, inst: Decoded, control: Control) -> Option<()> {
        let masks = &Isa::of(self.target).masks;
        let target = inst.form.operand(inst.data, Role::Target).and_then(|operand| operand.block());
        match control {
            // The mask has the lanes that do not branch. `SI_IF` saves the others for `SI_ELSE`.
            Control::If | Control::Else | Control::Loop => {
                let stays = self.role(inst, Role::MaskSrc, Ty::BOOL)?;
                let mut leaves = self.ir.not(stays);
                if control == Control::Else {
                    self.flow.branch_if(leaves, target?);
                } else {
                    leaves = self.branch(leaves, target?, false);
                }
                self.set_mask(inst, leaves);
            }
            // A lane that has left the loop before does not run this.
            Control::IfBreak => self.role(inst, Role::MaskSrc, Ty::BOOL).map(|leaves| self.set_mask(inst, leaves))?,
            Control::Branch(condition) => {
                let (reg, wanted) = match condition {
                    Condition::Always => return target.map(|to| self.flow.jump(to)),
                    Condition::Scc(wanted) => (masks.scc, wanted),
                    Condition::Vcc(wanted) => (masks.vcc, wanted),
                    Condition::Exec(wanted) => (masks.exec, wanted),
                };
                let bit = self.flag(reg);
                let taken = if wanted { bit } else { self.ir.not(bit) };
                self.branch(taken, target?, reg != masks.exec);
            }
            Control::Undecided => _ = self.branch(Ty::BOOL.poison(), target?, true),
            Control::ReadFirstLane => self.lane_intrinsic(inst, "readfirstlane")?,
            Control::ReadLane | Control::RestoreFromLane => self.lane_intrinsic(inst, "readlane")?,
            Control::WriteLane | Control::SpillToLane => self.lane_intrinsic(inst, "writelane")?,
            Control::Probe | Control::EndProgram => self.observe_implicit_uses(inst.data)?,
            Control::Fence => self.ir.effect("fence seq_cst"),
            Control::Barrier => self.ir.void_intrinsic("amdgcn.s.barrier", &[]),
            Control::EndCf | Control::CallFrame | Control::Nothing => {}
            _ => return None,
        }
        Some(())
    }

    fn set_mask(&mut self, inst: Decoded, value: Value) {
        if let Some(result) = inst.at(Role::MaskDst).and_then(|index| inst.data.reg(index)) {
            self.write(result, Content::Known(value));
        }
    }
}
