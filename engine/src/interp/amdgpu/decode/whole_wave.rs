//! Code that runs in all lanes, before and after `si-wqm` has made that explicit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::alu::plain;
use super::{Decoded, Decoder};
use crate::interp::amdgpu::registers::{File, Src};
use crate::isa::amdgpu::{Bank, Lanewise, Role, Ty};
use crate::mir::{Function, Inst, Operand, RegFlags, RegOperand, VReg};
use crate::target::{InstFlags, LaneMask};

/// The definitions among `all` whose value `used`, an operand of `user`, reads. `None` if that depends on the path.
fn reaching(function: &Function, user: Inst, used: &RegOperand, all: &[Inst]) -> Option<Vec<Inst>> {
    let target = function.target();
    let whole = used.reg.virt().and_then(|reg| function[reg].class()).map_or(!0, |class| target.class_lanes(class));
    let parts = |operand: &RegOperand| operand.sub.map_or(whole, |sub| target.sub_lanes(sub));
    let written = |inst: Inst| -> LaneMask {
        function[inst].defs().filter(|def| def.reg == used.reg).fold(0, |lanes, def| lanes | parts(def))
    };
    let (mut wanted, mut found) = (parts(used), Vec::new());
    let earlier = std::iter::successors(function.previous_inst(user), |&inst| function.previous_inst(inst));
    for inst in earlier.take_while(|_| all.len() > 1) {
        found.extend((written(inst) & wanted != 0).then_some(inst));
        wanted &= !written(inst);
    }
    let mut covered = 0;
    for &inst in all.iter().filter(|&&inst| inst != user && written(inst) & wanted != 0) {
        (written(inst) & wanted & covered == 0).then_some(())?;
        covered |= written(inst);
        found.push(inst);
    }
    Some(found)
}

impl Decoder<'_> {
    /// The instructions that `si-wqm` will run in all lanes: those that a `STRICT_WWM` depends on, up to
    /// each `V_SET_INACTIVE`. `None` if that leads through a join or a call, whose inactive lanes we cannot tell.
    pub(super) fn whole_wave_code(&self) -> Option<FxHashSet<Inst>> {
        let function = self.function;
        let mut pending: Vec<_> =
            function.all_insts().filter(|&inst| self.meaning(inst) == Some(Lanewise::WholeWave)).collect();
        let (mut marked, mut definitions) = (FxHashSet::default(), FxHashMap::<VReg, Vec<Inst>>::default());
        for inst in function.all_insts().take_while(|_| !pending.is_empty()) {
            for reg in function[inst].defs().filter_map(|def| def.reg.virt()) {
                definitions.entry(reg).or_default().push(inst);
            }
        }
        while let Some(user) = pending.pop() {
            let skipped = if self.meaning(user) == Some(Lanewise::SetInactive) { 3 } else { 0 };
            for used in function[user].operands.iter().skip(skipped).filter_map(Operand::reg).filter(|it| it.is_use()) {
                let all = used.reg.virt().and_then(|reg| definitions.get(&reg)).map_or(&[][..], Vec::as_slice);
                for inst in reaching(function, user, used, all)? {
                    if self.can_run_in_all_lanes(inst)? && marked.insert(inst) {
                        pending.push(inst);
                    }
                }
            }
        }
        Some(marked)
    }

    /// `None` if the inactive lanes of its result are not known.
    fn can_run_in_all_lanes(&self, inst: Inst) -> Option<bool> {
        let (function, data) = (self.function, &self.function[inst]);
        if function.is_phi(inst) {
            return (self.isa.bank(function, data.reg(0)?.reg) == Some(Bank::Sgpr)).then_some(false);
        }
        if function.is_copy(inst) && data.uses().any(|used| !used.is_implicit() && used.reg.phys().is_some()) {
            let mut earlier = std::iter::successors(Some(inst), |&inst| function.previous_inst(inst));
            return (!earlier.any(|inst| function.desc(inst).is(InstFlags::CALL))).then_some(false);
        }
        Some(!function.desc(inst).is(InstFlags::MAY_STORE | InstFlags::CALL | InstFlags::TERMINATOR))
    }

    /// The lane mask that selects. `si-wqm` puts the saved exec there for a `V_SET_INACTIVE`, but leaves the `undef` flag
    /// that the operand had, and so does the `V_CNDMASK` that it becomes. That is a bug while the register is virtual,
    /// because a spill then loses it. Once it is allocated and still holds the mask, the flag does no more harm.
    pub(super) fn mask_src(&mut self, decoded: Decoded) -> Option<Src> {
        let (function, target) = (self.function, self.isa.target);
        let holds_saved_exec = |mask: &&RegOperand| {
            let overlaps =
                |def: &RegOperand| def.reg.phys().zip(mask.reg.phys()).is_some_and(|(a, b)| target.overlap(a, b));
            let mut earlier =
                std::iter::successors(function.previous_inst(decoded.inst), |&at| function.previous_inst(at));
            let writer = earlier.find(|&inst| function[inst].defs().any(overlaps));
            writer.is_some_and(|inst| {
                ["ENTER_STRICT_WWM", "S_OR_SAVEEXEC"].iter().any(|it| function.opcode_name(inst).starts_with(it))
            })
        };
        match decoded.operand(Role::MaskSrc)?.reg().filter(|mask| mask.has(RegFlags::UNDEF)).filter(holds_saved_exec) {
            Some(&mask) => self.read(&RegOperand { flags: mask.flags - RegFlags::UNDEF, ..mask }),
            None => self.scalar_src(decoded, Role::MaskSrc),
        }
    }

    /// Before `si-wqm`, the mask operand means nothing yet.
    pub(super) fn set_inactive(&mut self, decoded: Decoded) -> Option<()> {
        (decoded.imm(Role::Mods(0))? | decoded.imm(Role::Mods(1))? == 0).then_some(())?;
        let function = self.function;
        let is_lowered = function.all_insts().any(|inst| function.opcode_name(inst) == "ENTER_STRICT_WWM");
        let mask = match self.program.outer_exec {
            Some(outer) if self.whole_wave.as_ref()?.contains(&decoded.inst) => Src::Reg(outer),
            _ if is_lowered => self.mask_src(decoded)?,
            _ => Src::Const(u64::MAX),
        };
        let [active, inactive] =
            [self.src(decoded, Role::Src(0))?, self.src(decoded, Role::Src(1))?].map(|src| plain(src, Ty::U32));
        let dst = self.dst(decoded, Role::Dst, File::Vector)?;
        self.select(dst, mask, active, inactive)
    }
}
