//! Changes to a function, and the repairs that make it verify again.
//!
//! An [`Edit`] removes instructions and replaces registers, and notes what that may break. When it
//! is finished, every register that is still read has a definition again, and no flag ends a live
//! range too early. [`flow::FlowEdit`] does the same for blocks and edges.

pub(super) mod carried;
mod demand;
pub(super) mod flow;
mod physical;
pub(super) mod sources;
pub(super) mod structure;
pub(super) mod values;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

pub(super) use demand::Demand;
pub(super) use sources::Fill;

use crate::analysis::{DefUse, recompute_kill_and_dead_flags};
use crate::faults;
use crate::mir::{Function, Inst, Reg, RegFlags, VReg};
use crate::target::{Arch, InstFlags, PhysReg, RegUnit};

/// Whether instructions that an edit leaves without a user go too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cascade {
    Yes,
    No,
}

pub(super) struct Edit<'a> {
    pub f: &'a mut Function,
    fill: Fill,
    /// With a cascade, the instructions that had no user to begin with.
    unused: Option<Vec<Inst>>,
    /// Registers that have lost a definition.
    orphans: Vec<VReg>,
    orphaned_units: FxHashSet<RegUnit>,
    replacements: SecondaryMap<VReg, Option<VReg>>,
    /// Registers that may now live longer.
    extended: SecondaryMap<VReg, bool>,
}

impl<'a> Edit<'a> {
    pub fn new(f: &'a mut Function, fill: Fill, cascade: Cascade) -> Edit<'a> {
        let unused = (cascade == Cascade::Yes).then(|| {
            let demand = Demand::new(f);
            f.all_insts().filter(|&inst| !demand.is_used(inst)).collect()
        });
        let (replacements, extended) = (SecondaryMap::new(), SecondaryMap::new());
        Edit { f, fill, unused, orphans: Vec::new(), orphaned_units: FxHashSet::default(), replacements, extended }
    }

    /// Removes `inst`, with its bundle if it heads one.
    pub fn remove(&mut self, inst: Inst) {
        for member in bundle(self.f, inst).collect::<Vec<_>>() {
            for reg in self.f[member].defs().map(|def| def.reg).collect::<Vec<_>>() {
                self.orphan(reg);
            }
            self.f.remove(member);
        }
    }

    /// Notes that a definition of `reg` is gone.
    pub fn orphan(&mut self, reg: Reg) {
        match reg {
            Reg::None => {}
            Reg::Virt(reg) => self.orphans.push(reg),
            Reg::Phys(reg) => self.recheck(reg),
        }
    }

    /// Notes that `reg` may be read where it is not live.
    fn recheck(&mut self, reg: PhysReg) {
        let target = self.f.target();
        // Which of AMDGPU's numbered registers are reserved depends on the function.
        if !target.is_reserved(reg) || (target.arch() == Arch::Amdgpu && sources::argument_rank(target, reg).is_some())
        {
            self.orphaned_units.extend(target.units(reg));
        }
    }

    /// Notes a new read of `reg`.
    pub fn extend(&mut self, reg: VReg) {
        self.extended[reg] = true;
    }

    /// Makes all that name `old` name `new`, whose class is narrowed to suit them. Says whether that is possible.
    pub fn replace(&mut self, old: VReg, new: VReg) -> bool {
        let new = self.resolve(new);
        let Some(constraint) = values::common_constraint(self.f, old, new).filter(|_| old != new) else { return false };
        self.f[new].constraint = constraint;
        self.replacements[old] = Some(new);
        if !faults::planted("reduce-keeps-stale-kill") {
            self.extend(new);
        }
        true
    }

    fn resolve(&self, mut reg: VReg) -> VReg {
        while let Some(next) = self.replacements[reg] {
            reg = next;
        }
        reg
    }

    pub fn finish(mut self) {
        for inst in self.f.all_insts().collect::<Vec<_>>() {
            for index in 0..self.f[inst].operands.len() {
                let new = self.f[inst].operands[index].vreg().map(|reg| self.resolve(reg));
                if let Some((operand, new)) = self.f[inst].operands[index].reg_mut().zip(new) {
                    operand.reg = new.into();
                }
            }
        }
        if let Some(unused) = self.unused.take() {
            Demand::new(self.f).unneeded(self.f, unused).into_iter().for_each(|inst| self.remove(inst));
        }
        self.orphans.sort_unstable();
        self.orphans.dedup();
        self.orphans.iter().for_each(|&reg| self.extended[reg] = true);
        for argument in sources::supply(self.f, &self.orphans, self.fill) {
            self.recheck(argument);
        }
        self.clear_wrong_flags();
        physical::repair(self.f, &self.orphaned_units, self.fill);
        self.forget_absent_registers();
        // These count instructions from the start of a block.
        ["callSites", "calledGlobals"].into_iter().for_each(|key| self.f.header.remove(key));
    }

    /// Right flags stay, because many bugs need them.
    fn clear_wrong_flags(&mut self) {
        let ends = RegFlags::KILL | RegFlags::DEAD;
        let is_doubtful = |reg: Reg| reg.virt().is_some_and(|reg| self.extended[reg]);
        let has_doubt = |&inst: &Inst| self.f[inst].regs().any(|operand| operand.has(ends) && is_doubtful(operand.reg));
        let doubtful: Vec<_> = self.f.all_insts().filter(has_doubt).collect();
        if doubtful.is_empty() {
            return;
        }
        let mut exact = self.f.clone();
        recompute_kill_and_dead_flags(&mut exact);
        for inst in doubtful {
            for (operand, exact) in self.f[inst].regs_mut().zip(exact[inst].regs()).filter(|x| is_doubtful(x.0.reg)) {
                operand.flags -= ends - exact.flags;
            }
        }
    }

    /// Outside the code, only a declared register has a class; and debug instructions may not name undefined ones.
    fn forget_absent_registers(&mut self) {
        let f = &mut *self.f;
        let chains = DefUse::new(f);
        for inst in f.all_insts().filter(|&inst| f.is_debug(inst)).collect::<Vec<_>>() {
            let undefined = |reg: Reg| reg.virt().is_some_and(|reg| chains.defs(reg).is_empty());
            for operand in f[inst].regs_mut().filter(|operand| undefined(operand.reg)) {
                (operand.reg, operand.sub) = (Reg::None, None);
            }
        }
        for index in 0..f.header.live_ins.len() {
            f.header.live_ins[index].1.take_if(|reg| chains.defs(*reg).is_empty());
        }
        for reg in f.vregs() {
            let is_absent = |hint: VReg| !f[hint].declared && chains.defs(hint).is_empty();
            if f[reg].hint.and_then(Reg::virt).is_some_and(is_absent) {
                f[reg].hint = None;
            }
        }
    }
}

/// Removes `insts` and repairs the function.
pub(super) fn remove_all(f: &mut Function, insts: Vec<Inst>, fill: Fill, cascade: Cascade) {
    if !insts.is_empty() {
        let mut edit = Edit::new(f, fill, cascade);
        insts.into_iter().for_each(|inst| edit.remove(inst));
        edit.finish();
    }
}

/// `head` and the instructions bundled with it.
pub(super) fn bundle(f: &Function, head: Inst) -> impl Iterator<Item = Inst> + Clone {
    std::iter::successors(Some(head), |&inst| f.next_inst(inst).filter(|&next| f[next].bundled))
}

pub(super) fn is_in_bundle(f: &Function, inst: Inst) -> bool {
    f[inst].bundled || bundle(f, inst).nth(1).is_some()
}

/// Whether `inst` branches or returns.
pub(super) fn transfers_control(f: &Function, inst: Inst) -> bool {
    f.desc(inst).is(InstFlags::BRANCH | InstFlags::INDIRECT_BRANCH | InstFlags::RETURN)
        || (!f.is_phi(inst) && f[inst].operands.iter().any(|operand| operand.block().is_some()))
}

/// Whether `inst` opens or closes a call frame. They come in pairs.
pub(super) fn adjusts_call_frame(f: &Function, inst: Inst) -> bool {
    f.opcode_name(inst).starts_with("ADJCALLSTACK")
}

/// The instructions and bundles that can go without a change to the edges or the call frames.
pub(super) fn removable(f: &Function) -> impl Iterator<Item = Inst> {
    let is_fixed = |inst| transfers_control(f, inst) || adjusts_call_frame(f, inst);
    f.all_insts().filter(move |&inst| !f[inst].bundled && !bundle(f, inst).any(is_fixed))
}
