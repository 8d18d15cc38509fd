//! Which instructions are needed, and by what.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::is_in_bundle;
use crate::analysis::DefUse;
use crate::mir::{Function, Inst, MemFlags, RegFlags};
use crate::target::InstFlags;

pub(in crate::reduce) struct Demand {
    chains: DefUse,
    /// For each instruction, those in its block that wrote the physical registers it reads.
    physical_producers: SecondaryMap<Inst, SmallVec<[Inst; 2]>>,
    used: SecondaryMap<Inst, bool>,
    effects: SecondaryMap<Inst, bool>,
}

impl Demand {
    pub fn new(f: &Function) -> Demand {
        let (target, chains) = (f.target(), DefUse::new(f));
        let (mut used, mut effects) = (SecondaryMap::<Inst, bool>::new(), SecondaryMap::<Inst, bool>::new());
        let mut physical_producers = SecondaryMap::<Inst, SmallVec<_>>::new();
        let mut writers = FxHashMap::default();
        for &block in f.blocks() {
            writers.clear();
            for inst in f.insts(block).filter(|&inst| !f.is_debug(inst)) {
                effects[inst] = has_effects(f, inst);
                let mut results = f[inst].defs().filter_map(|def| def.reg.virt());
                used[inst] = results.any(|reg| chains.uses(reg).iter().any(|site| site.inst != inst));
                let read = f[inst].uses().filter(|operand| operand.reads()).filter_map(|operand| operand.reg.phys());
                for &writer in read.flat_map(|reg| target.units(reg)).filter_map(|unit| writers.get(&unit)) {
                    used[writer] = true;
                    physical_producers[inst].push(writer);
                }
                let written = f[inst].defs().filter_map(|def| def.reg.phys());
                writers.extend(written.flat_map(|reg| target.units(reg)).map(|unit| (unit, inst)));
            }
            let live_out = f.successors(block).flat_map(|next| &f[next].live_ins);
            for &writer in live_out.flat_map(|live| target.units(live.reg)).filter_map(|unit| writers.get(&unit)) {
                effects[writer] = true;
            }
        }
        Demand { chains, physical_producers, used, effects }
    }

    /// Whether another instruction names one of the results of `inst`.
    pub fn is_used(&self, inst: Inst) -> bool {
        self.used[inst]
    }

    /// Whether `inst` does more than hand results to the instructions that name them.
    pub fn has_effects(&self, inst: Inst) -> bool {
        self.effects[inst]
    }

    /// The instructions that neither an effect nor one of `roots` depends on.
    pub fn unneeded(&self, f: &Function, mut roots: Vec<Inst>) -> Vec<Inst> {
        roots.retain(|&inst| f.block_of(inst).is_some());
        roots.extend(f.all_insts().filter(|&inst| self.effects[inst]));
        let (mut needed, mut followed) = (SecondaryMap::<Inst, bool>::new(), SecondaryMap::<_, bool>::new());
        while let Some(inst) = roots.pop() {
            if std::mem::replace(&mut needed[inst], true) || f.is_debug(inst) {
                continue;
            }
            roots.extend(&self.physical_producers[inst]);
            for reg in f[inst].regs().filter(|operand| operand.reads()).filter_map(|operand| operand.reg.virt()) {
                if !std::mem::replace(&mut followed[reg], true) {
                    roots.extend(self.chains.defs(reg).iter().map(|site| site.inst));
                }
            }
        }
        f.all_insts().filter(|&inst| !needed[inst]).collect()
    }
}

fn has_effects(f: &Function, inst: Inst) -> bool {
    let flags = InstFlags::MAY_STORE | InstFlags::CALL | InstFlags::SIDE_EFFECTS | InstFlags::TERMINATOR;
    let mut written = f[inst].defs().filter(|def| !def.has(RegFlags::DEAD)).filter_map(|def| def.reg.phys());
    f.desc(inst).is(flags)
        || is_in_bundle(f, inst)
        || super::adjusts_call_frame(f, inst)
        || super::transfers_control(f, inst)
        || f[inst].memory.iter().any(|memory| memory.flags.contains(MemFlags::VOLATILE))
        || written.any(|reg| f.target().is_reserved(reg))
}
