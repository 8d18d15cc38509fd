//! What is decided once the code is complete: the order of blocks, and kill and dead flags.

use super::Generator;
use super::config::Feature;
use crate::analysis::{DefUse, recompute_kill_and_dead_flags};
use crate::generate::Choose;
use crate::mir::{Function, RegFlags};

impl Generator<'_, '_> {
    pub(super) fn finish(mut self) -> Function {
        if self.applies(Feature::UnreachableBlocks) {
            self.unreachable_block();
        }
        let order = self.applies(Feature::ShuffledBlocks).then(|| {
            let mut order = self.builder.function().blocks().to_vec();
            for position in 2..order.len() {
                order.swap(position, position - self.u.below(position));
            }
            order
        });
        let has_flags = self.applies(Feature::LivenessFlags);
        let has_kills = self.applies(Feature::SoleUseKills);
        self.declare_frame();
        let mut function = self.builder.finish();
        order.into_iter().for_each(|order| function.set_block_order(order));
        for position in 0..function.blocks().len() {
            let block = function.blocks()[position];
            let Some(last) = function.last_inst(block) else { continue };
            let jumps_to = function[last].operands.first().and_then(|operand| operand.block());
            let is_alone = function[block].successors.len() == 1;
            // Instruction selection keeps the second branch of two, and later passes drop it.
            if jumps_to.is_some() && jumps_to == function.next_block(block) && (is_alone || self.u.chance(50)) {
                function.remove(last);
            }
        }
        if has_flags {
            recompute_kill_and_dead_flags(&mut function);
        } else if has_kills {
            kill_sole_uses(&mut function);
        }
        function
    }

    /// A block without predecessors that jumps into the function.
    fn unreachable_block(&mut self) {
        let function = self.builder.function();
        let targets: Vec<_> = function.blocks()[1..].iter().filter(|&&b| function.phis(b).next().is_none()).collect();
        if targets.is_empty() {
            return;
        }
        let target = *self.u.pick(&targets);
        let block = self.builder.new_block();
        self.builder.enter(block);
        self.constant(0);
        self.builder.jump(target);
    }
}

/// Marks the only use of an operation's result, where that is another operation in the same block.
fn kill_sole_uses(function: &mut Function) {
    let def_use = DefUse::new(function);
    for reg in function.vregs() {
        let (Some(def), &[site]) = (def_use.only_def(reg), def_use.uses(reg)) else { continue };
        let are_operations = [def, site.inst].iter().all(|&inst| function.generic(inst).is_none());
        let is_local = function.block_of(def) == function.block_of(site.inst);
        let operand = function[site.inst].operands[site.operand as usize].reg_mut();
        if let Some(operand) = operand.filter(|operand| are_operations && is_local && operand.tied_def.is_none()) {
            operand.flags |= RegFlags::KILL;
        }
    }
}
