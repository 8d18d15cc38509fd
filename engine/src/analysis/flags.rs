//! Kill and dead flags, from liveness.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::{Cfg, Liveness};
use crate::mir::{Block, Function, InstData, Operand, Reg, RegFlags, RegOperand};
use crate::target::{Arch, InstFlags, NamedMask, PerTarget, PhysReg, Target};

/// Marks every last use `killed` and every unread definition `dead`, and clears the flags elsewhere.
///
/// Physical registers are followed through the blocks' live-in lists, which must be complete.
/// Reserved registers keep their flags. PHI inputs, bundles, and callee-saved registers in a block
/// that returns get none.
pub(crate) fn recompute_kill_and_dead_flags(function: &mut Function) {
    let liveness = Liveness::new(function, &Cfg::new(function));
    let mut live = LiveSet::new(function);
    for position in 0..function.blocks().len() {
        let block = function.blocks()[position];
        live.start_at_end(function, block, &liveness);
        let (mut next, mut bundled_with_next) = (function.last_inst(block), false);
        while let Some(inst) = next {
            next = function.previous_inst(inst);
            let bundled = function[inst].bundled;
            if std::mem::replace(&mut bundled_with_next, bundled) || bundled {
                live.step_over_bundled(&mut function[inst]);
            } else if !function.is_debug(inst) {
                let is_phi = function.is_phi(inst);
                live.step_over_defs(&mut function[inst]);
                for mask in &function[inst].operands {
                    if let Operand::Mask(mask) = *mask {
                        live.clobber(|reg| !function.mask_preserves(mask, reg));
                    }
                }
                live.step_over_reads(&mut function[inst], is_phi);
            }
        }
        liveness.live_in(block).iter().for_each(|&reg| live.set(reg.into(), false));
    }
}

/// What is live at one point of a backward walk.
struct LiveSet {
    target: Target,
    virtuals: FixedBitSet,
    /// Each live unit, with the register through which it is read.
    units: Vec<(usize, PhysReg)>,
    /// In a block that returns, what the caller may still read.
    callee_saved: Option<NamedMask>,
}

impl LiveSet {
    fn new(function: &Function) -> LiveSet {
        let virtuals = FixedBitSet::with_capacity(function.vregs().len());
        LiveSet { target: function.target(), virtuals, units: Vec::new(), callee_saved: None }
    }

    fn start_at_end(&mut self, function: &Function, block: Block, liveness: &Liveness) {
        self.units.clear();
        let physical = function.successors(block).flat_map(|next| &function[next].live_ins);
        physical.for_each(|live_in| self.set(live_in.reg.into(), true));
        liveness.live_out(block).iter().for_each(|&reg| self.set(reg.into(), true));
        let returns = function.last_inst(block).is_some_and(|last| function.desc(last).is(InstFlags::RETURN));
        self.callee_saved = callee_saved(self.target).filter(|_| returns);
    }

    fn contains(&self, reg: Reg) -> bool {
        match reg {
            Reg::None => true,
            Reg::Virt(reg) => self.virtuals.contains(reg.index()),
            Reg::Phys(reg) => {
                self.callee_saved.is_some_and(|mask| self.target.mask_preserves(mask, reg))
                    || self.target.units(reg).any(|unit| self.units.iter().any(|live| live.0 == unit.index()))
            }
        }
    }

    fn set(&mut self, reg: Reg, is_live: bool) {
        match reg {
            Reg::None => {}
            Reg::Virt(reg) => self.virtuals.set(reg.index(), is_live),
            Reg::Phys(reg) => {
                for unit in self.target.units(reg) {
                    self.units.retain(|live| live.0 != unit.index());
                    self.units.extend(is_live.then_some((unit.index(), reg)));
                }
            }
        }
    }

    /// A register of several units stays live, as the mask may preserve a part of it.
    fn clobber(&mut self, is_clobbered: impl Fn(PhysReg) -> bool) {
        let target = self.target;
        self.units.retain(|&(_, reg)| !(is_clobbered(reg) && target.sub_regs(reg).all(|part| is_clobbered(part.1))));
    }

    fn tracked<'a>(&self, inst: &'a mut InstData) -> impl Iterator<Item = &'a mut RegOperand> + use<'a> {
        let target = self.target;
        inst.regs_mut().filter(move |operand| operand.reg.phys().is_none_or(|reg| !target.is_reserved(reg)))
    }

    fn step_over_defs(&mut self, inst: &mut InstData) {
        for def in self.tracked(inst).filter(|operand| operand.is_def()) {
            def.flags.set(RegFlags::DEAD, !self.contains(def.reg));
        }
        inst.defs().for_each(|def| self.set(def.reg, false));
        inst.defs().filter(|def| def.reads()).for_each(|def| self.set(def.reg, true));
    }

    fn step_over_reads(&mut self, inst: &mut InstData, is_phi: bool) {
        for operand in self.tracked(inst).filter(|operand| operand.is_use()) {
            let reads = operand.reads() && !is_phi;
            operand.flags.set(RegFlags::KILL, reads && !self.contains(operand.reg));
            if reads {
                self.set(operand.reg, true);
            }
        }
    }

    /// The members of a bundle read before any of them writes, so no definition ends a live range.
    fn step_over_bundled(&mut self, inst: &mut InstData) {
        for operand in self.tracked(inst) {
            operand.flags -= RegFlags::KILL | RegFlags::DEAD;
            if operand.reads() {
                self.set(operand.reg, true);
            }
        }
    }
}

fn callee_saved(target: Target) -> Option<NamedMask> {
    static MASKS: PerTarget<Option<NamedMask>> = PerTarget::new();
    *MASKS.get(target, |target| match target.arch() {
        Arch::Amdgpu => target.mask("csr_amdgpu"),
        Arch::Riscv => target.mask("csr_ilp32d_lp64d"),
    })
}
