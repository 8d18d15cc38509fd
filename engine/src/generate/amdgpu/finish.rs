//! The last touches to a function: flags, spellings and numbers as llc would have them.

use arbitrary::Unstructured;

use super::config::{Config, Feature};
use super::names::Names;
use crate::analysis::{DefUse, recompute_kill_and_dead_flags};
use crate::generate::Choose;
use crate::generate::builder::CERTAIN;
use crate::mir::{Function, Inst, Reg, RegFlags};

pub(super) fn finish(function: &mut Function, config: &Config, u: &mut Unstructured) {
    recompute_kill_and_dead_flags(function);
    let names = Names::of(function.target());
    let is_accurate = config.features.has(Feature::KillFlags) && config.features.has(Feature::AllKillFlags);
    let sites = (config.features.has(Feature::KillFlags) && !is_accurate).then(|| DefUse::new(function));
    for inst in function.all_insts().collect::<Vec<_>>() {
        for index in 0..function[inst].operands.len() {
            let Some(mut operand) = function[inst].reg(index).copied() else { continue };
            if !is_accurate && !sites.as_ref().is_some_and(|sites| is_only_use(function, sites, inst, operand.reg)) {
                operand.flags.remove(RegFlags::KILL);
            }
            // Instruction selection always marks a dead SCC, and many rewrites wait for that.
            if !is_accurate && operand.reg.virt().is_some() {
                operand.flags.remove(RegFlags::DEAD);
            }
            // llc reads an opcode's implicit operands only as its tables spell them.
            if operand.is_implicit() && operand.reg == names.vcc.into() {
                operand.reg = names.whole_vcc.into();
            }
            function[inst].operands[index] = operand.into();
        }
    }
    for (block, number) in function.blocks().to_vec().into_iter().zip(0..) {
        function[block].number = number;
        function[block].live_ins.sort_unstable_by_key(|live_in| live_in.reg);
        if let ([first, second], true) =
            (&mut function[block].successors[..], config.features.has(Feature::Probabilities))
        {
            let odds = CERTAIN / 32 * u.pick(&[16, 1, 31, 8, 24]);
            (first.probability, second.probability) = (Some(odds), Some(CERTAIN - odds));
        }
    }
}

/// Whether instruction selection would mark the use: it is the only one of a value that its block computes.
fn is_only_use(function: &Function, sites: &DefUse, inst: Inst, reg: Reg) -> bool {
    reg.virt().is_some_and(|reg| {
        let block = sites.only_def(reg).filter(|&def| !function.is_phi(def)).and_then(|def| function.block_of(def));
        sites.uses(reg).len() == 1 && block == function.block_of(inst)
    })
}
