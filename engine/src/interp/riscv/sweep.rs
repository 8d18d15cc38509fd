//! How the uses of a scalar instruction's result pass to its sources.

use super::Hart;
use super::decode::Action;
use super::registers::{PHYSICAL_SCALARS, Place, SP, Slot, Source, ZERO};
use crate::interp::backend::{Op as MachineOp, Ops};
use crate::interp::env::Env;
use crate::interp::generic;
use crate::interp::inputs::{Inputs, Sweep, Uses};
use crate::isa::riscv::{ScalarInst, ScalarMeaning, VectorMeaning};
use crate::mir::{Inst, InstData, Operand};
use crate::semantics::{IntOp, Op, UnaryOp};

fn visit_move(sweep: &mut Sweep, to: Place, from: Source) {
    let Place::Scalar { slot: to, .. } = to else { return };
    let uses = sweep.take(to);
    if let Source::Contents(Place::Scalar { slot, .. }) = from {
        sweep.mark(slot, uses);
    }
}

/// The uses of the two sources of `op`, from those of its result.
fn passed_on(op: Op, uses: Uses, constant: Option<i64>) -> [Uses; 2] {
    let (number, compared) = (uses.scaled(), uses & Uses::BOUND | Uses::TESTED);
    match op {
        Op::Move | Op::Unary(UnaryOp::SignExtend(_) | UnaryOp::ZeroExtend(_)) => [uses; 2],
        Op::Int(IntOp::Add | IntOp::Min | IntOp::Max | IntOp::MinU | IntOp::MaxU) => [uses; 2],
        Op::Int(IntOp::Sub) => [uses, number | uses & Uses::TESTED],
        Op::Int(IntOp::ShiftAdd(_) | IntOp::ShiftAddWord(_)) => [number, uses],
        Op::Int(IntOp::ZeroIfZero | IntOp::ZeroIfNonzero) => [uses, Uses::TESTED],
        // A small mask leaves a small number, and a large one aligns.
        Op::Int(IntOp::And) => {
            [constant.map_or(number, |mask| if mask < 0 { uses.rounded() } else { Uses::empty() }), number]
        }
        Op::Int(IntOp::Or | IntOp::Xor) => [uses; 2],
        Op::Int(IntOp::Mul) => [number; 2],
        Op::Int(IntOp::Shl | IntOp::ShlWord | IntOp::Srl | IntOp::Sra | IntOp::Div | IntOp::DivU) => {
            [number, Uses::empty()]
        }
        Op::Compare(_) => [compared; 2],
        _ => [Uses::empty(); 2],
    }
}

impl Hart<'_> {
    pub(super) fn sweep(&self, ops: &Ops, env: &Env) -> Inputs {
        let (function, phis) = (self.function, &self.program.phis);
        Sweep::run(function, PHYSICAL_SCALARS, self.regs.scalars.len(), |sweep, block| {
            phis.leaving[block].iter().for_each(|&(to, from)| visit_move(sweep, to, from));
            for inst in function.insts(block).rev() {
                let data = &function[inst];
                match (ops[inst], &self.program.actions[inst]) {
                    (MachineOp::Own, Action::Moves(moves)) => {
                        self.program.moves[moves.clone()].iter().for_each(|&(to, from)| visit_move(sweep, to, from));
                    }
                    (MachineOp::Own, Action::Scalar(row)) => self.visit_scalar(sweep, inst, row, env),
                    (MachineOp::Own, Action::Vector(plan)) if plan.row.family.meaning.addressing().is_some() => {
                        let is_store = matches!(plan.row.family.meaning, VectorMeaning::Store(_));
                        self.mark(sweep, data, usize::from(plan.row.at.sources) + usize::from(is_store), Uses::ADDRESS);
                    }
                    (MachineOp::Generic(meaning), _) => {
                        generic::visit(function, inst, meaning, sweep, &|reg| match self.regs.place(*reg) {
                            Ok(Place::Scalar { slot, .. }) => slot..slot + 1,
                            Ok(Place::Run { slot, count }) => slot..slot + count,
                            _ => 0..0,
                        })
                    }
                    (op, _) => {
                        for slot in data.defs().filter_map(|def| self.regs.architecture.slot(def.reg)) {
                            if matches!(op, MachineOp::Call { .. }) {
                                sweep.returned(inst, slot, slot)
                            } else {
                                _ = sweep.take(slot)
                            }
                        }
                    }
                }
            }
            phis.arriving[block].iter().for_each(|&(to, from)| visit_move(sweep, to, Source::Contents(from)));
        })
    }

    fn slot(&self, data: &InstData, index: usize) -> Option<Slot> {
        if let Ok(Place::Scalar { slot, .. }) = self.regs.place(*data.reg(index)?) { Some(slot) } else { None }
    }

    fn mark(&self, sweep: &mut Sweep, data: &InstData, index: usize, uses: Uses) {
        if !uses.is_empty() {
            self.slot(data, index).into_iter().for_each(|slot| sweep.mark(slot, uses));
        }
    }

    /// A number for the place in the frame that the operands from `base` on name.
    fn spill(&self, data: &InstData, base: usize, env: &Env) -> Option<u64> {
        let start = match data.operands.get(base)? {
            object @ Operand::Frame(_) => env.constant(object)?,
            _ => (self.slot(data, base)? == SP).then_some(0)?,
        };
        Some(start.wrapping_add_signed(data.imm(base + 1)?))
    }

    fn visit_scalar(&self, sweep: &mut Sweep, inst: Inst, row: &ScalarInst, env: &Env) {
        let data = &self.function[inst];
        let result = row.result.and_then(|_| self.slot(data, 0)).filter(|&slot| slot != ZERO);
        // How much stack is allocated had better be small.
        let uses = result.map_or(Uses::empty(), |slot| if slot == SP { Uses::BOUND } else { sweep.take(slot) });
        let first = row.predicate.map_or(usize::from(row.result.is_some()), |at| at.first_source);
        row.predicate.into_iter().for_each(|at| self.mark(sweep, data, at.otherwise, uses));
        match row.meaning {
            ScalarMeaning::Load { .. } | ScalarMeaning::LoadRegisters => {
                sweep.loaded(inst, 0, uses);
                match self.spill(data, first, env) {
                    Some(place) => *sweep.spilled.entry(place).or_default() |= uses,
                    None => self.mark(sweep, data, first, Uses::ADDRESS),
                }
            }
            ScalarMeaning::Store { .. } | ScalarMeaning::StoreRegisters => match self.spill(data, first + 1, env) {
                Some(place) => self.mark(sweep, data, first, sweep.spilled.get(&place).copied().unwrap_or_default()),
                None => self.mark(sweep, data, first + 1, Uses::ADDRESS),
            },
            ScalarMeaning::Atomic(atomic) => {
                sweep.loaded(inst, 0, uses);
                self.mark(sweep, data, atomic.address.into(), Uses::ADDRESS);
            }
            ScalarMeaning::LoadTwo | ScalarMeaning::StoreTwo => self.mark(sweep, data, 2, Uses::ADDRESS),
            ScalarMeaning::Select => [4, 5].into_iter().for_each(|index| self.mark(sweep, data, index, uses)),
            ScalarMeaning::Branch(_) => {
                let uses = sweep.condition() | Uses::TESTED;
                [0, 1].into_iter().for_each(|index| self.mark(sweep, data, index, uses));
            }
            ScalarMeaning::Compute { op, .. } => {
                let constant = data.imm(first + 1).or(data.imm(first));
                if let Some(constant) = constant.filter(|_| uses.contains(Uses::TESTED) || matches!(op, Op::Compare(_)))
                {
                    let is_difference = op == Op::Int(IntOp::Add) && self.slot(data, first) != Some(ZERO);
                    sweep.inputs.constants.push(if is_difference { constant.wrapping_neg() } else { constant } as u64);
                }
                for (index, uses) in (first..).zip(passed_on(op, uses, constant)) {
                    self.mark(sweep, data, index, uses);
                }
            }
            _ => {}
        }
    }
}
