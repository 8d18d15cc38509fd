//! Finds the registers that can be rematerialized.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CandidateData, Rematerializer};
use crate::analysis::{DefUse, Value, operand_lanes};
use crate::mir::{Block, Function, Inst, MemFlags, MiFlags, Operand, Reg, RegMask, RegOperand, VReg};
use crate::target::{InstFlags, PhysReg};

impl Rematerializer {
    pub(super) fn find_candidates(&mut self) {
        let def_use = DefUse::new(&self.function);
        let mut fixed = FixedRegisters::new(&self.function);
        let insts: Vec<Inst> = self.function.all_insts().collect();
        for &def in &insts {
            let Some(region) = self.regions.of[def] else { continue };
            if let Some(reg) =
                self.repeatable_result(def, &mut fixed).filter(|&reg| self.has_plain_users(reg, &def_use))
            {
                let origin = self.candidates.next_key();
                self.candidates.push(CandidateData {
                    reg,
                    def,
                    region,
                    origin,
                    users: BTreeSet::new(),
                    varies_from: None,
                });
                self.candidate_of[reg] = Some(origin);
            }
        }
        insts.iter().for_each(|&inst| self.link(inst));

        let mut top_down: Vec<_> = self.candidates().collect();
        top_down.sort_by_key(|&candidate| self.intervals.cfg().rank(self.block(self.candidates[candidate].region)));
        for candidate in top_down {
            let def = self.candidates[candidate].def;
            let sources = self.function[def].uses().filter_map(|operand| self.varies_from(def, operand));
            self.candidates[candidate].varies_from = sources.max_by_key(|&block| self.intervals.cfg().rank(block));
        }
    }

    /// The register that `inst` defines, if a second execution with the same virtual operands does nothing but define it again.
    fn repeatable_result(&self, inst: Inst, fixed: &mut FixedRegisters) -> Option<VReg> {
        let (function, data, desc) = (&self.function, &self.function[inst], self.function.desc(inst));
        let forbidden =
            InstFlags::SIDE_EFFECTS | InstFlags::MAY_STORE | InstFlags::CONVERGENT | InstFlags::NOT_DUPLICABLE;
        let is_constant = |flags: MemFlags| {
            flags - MemFlags::NON_TEMPORAL == MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE
        };
        let reads_constants = !data.memory.is_empty() && data.memory.iter().all(|memory| is_constant(memory.flags));
        let is_pure = desc.is(InstFlags::REMATERIALIZABLE)
            && !desc.is(forbidden)
            && (!desc.is(InstFlags::MAY_LOAD) || reads_constants)
            && (!desc.is(InstFlags::MAY_RAISE_FP_EXCEPTION) || data.flags.contains(MiFlags::NO_FP_EXCEPT));

        let result = data.reg(0).filter(|def| is_pure && def.is_def() && !def.reads())?.reg.virt()?;
        let is_repeatable = |(index, operand): (usize, &Operand)| match *operand {
            Operand::Reg(operand) if operand.is_def() => false,
            Operand::Reg(operand) => match operand.reg {
                Reg::None => true,
                Reg::Virt(_) => !operand.reads() || function.tied_def(inst, index).is_none(),
                Reg::Phys(reg) => {
                    let only_selects_lanes = operand.is_implicit() && self.lanes.is_per_lane(function, result);
                    (only_selects_lanes && self.lanes.is_exec(function, reg)) || fixed.contains(function, reg)
                }
            },
            _ => true,
        };
        let is_plain = function[result].class().is_some() && function[result].flags.is_none();
        (is_plain && data.operands.iter().enumerate().skip(1).all(is_repeatable)).then_some(result)
    }

    /// Whether `reg` has one definition and some users, all of which a copy could serve.
    fn has_plain_users(&self, reg: VReg, def_use: &DefUse) -> bool {
        let Some(def) = def_use.only_def(reg) else { return false };
        let is_per_lane = self.lanes.is_per_lane(&self.function, reg);
        let is_plain = |user: Inst| {
            let reads_other_lanes = is_per_lane && self.function.desc(user).is(InstFlags::CONVERGENT);
            !reads_other_lanes && self.resolve(super::Position::Before(user)).is_ok_and(|at| self.dominates(def, at))
        };
        let reads_itself = self.function[def].uses().any(|operand| operand.reg == reg.into() && operand.reads());
        let mut users = def_use.uses(reg).iter().map(|site| site.inst).filter(|&user| user != def).peekable();
        !reads_itself && users.peek().is_some() && users.all(is_plain)
    }

    /// See [`CandidateData::varies_from`].
    fn varies_from(&self, inst: Inst, operand: &RegOperand) -> Option<Block> {
        let reg = operand.reg.virt().filter(|_| operand.reads())?;
        if let Some(candidate) = self.candidate_of[reg] {
            return self.candidates[candidate].varies_from;
        }
        let ranges = self.intervals.interval(reg).ranges(operand_lanes(&self.function, operand));
        let values = ranges.filter_map(|range| self.intervals.value_before(&self.function, range, inst));
        values.filter_map(|value| self.birthplace(value)).max_by_key(|&block| self.intervals.cfg().rank(block))
    }

    pub(super) fn birthplace(&self, value: Value) -> Option<Block> {
        match value {
            Value::Undefined => None,
            Value::Def(inst) => self.function.block_of(inst),
            Value::Merge(block) => Some(block),
        }
    }
}

/// The physical registers that hold one value throughout the function.
struct FixedRegisters {
    written: FxHashSet<PhysReg>,
    masks: FxHashSet<RegMask>,
    answers: FxHashMap<PhysReg, bool>,
}

impl FixedRegisters {
    fn new(function: &Function) -> FixedRegisters {
        let (mut written, mut masks) = (FxHashSet::default(), FxHashSet::default());
        for operand in function.all_insts().flat_map(|inst| &function[inst].operands) {
            match *operand {
                Operand::Reg(def) if def.is_def() => written.extend(def.reg.phys()),
                Operand::Mask(mask) => masks.extend([mask]),
                _ => {}
            }
        }
        FixedRegisters { written, masks, answers: FxHashMap::default() }
    }

    /// One that can be allocated does not count: it would have to be live at the copy.
    fn contains(&mut self, function: &Function, reg: PhysReg) -> bool {
        let target = function.target();
        *self.answers.entry(reg).or_insert_with(|| {
            let is_kept = !self.written.iter().any(|&written| target.overlap(written, reg))
                && self.masks.iter().all(|&mask| function.mask_preserves(mask, reg));
            target.is_constant(reg) || (target.is_reserved(reg) && is_kept)
        })
    }
}
