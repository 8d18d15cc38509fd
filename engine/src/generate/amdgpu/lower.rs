//! Takes an SSA function to the form that register allocation gets.
//!
//! PHIs become copies, tuples become definitions of subregisters, tied operands share a register,
//! and the `SI_IF` family becomes writes of exec. Most of the copies are then coalesced away.

use arbitrary::Unstructured;

use super::coalesce::{coalesce, define_parts_in_place, remove_unread_copies};
use super::names::{Names, Op};
use crate::generate::Choose;
use crate::generate::builder::{def, implicit};
use crate::mir::{Block, Function, Inst, Operand, RegFlags, RegOperand, VReg};

pub(super) fn lower(function: &mut Function, is_edge: bool, u: &mut Unstructured) {
    remove_unread_copies(function);
    let mut lowering = Lowering { names: Names::of(function.target()), function, u, is_edge };
    for inst in lowering.function.all_insts().collect::<Vec<_>>() {
        lowering.lower(inst);
    }
    define_parts_in_place(function, u);
    coalesce(function, u);
}

struct Lowering<'a, 'bytes> {
    names: &'static Names,
    function: &'a mut Function,
    u: &'a mut Unstructured<'bytes>,
    is_edge: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Deviation {
    SecondReader,
    LostLane,
    OtherMask,
    SccReader,
}

/// Before an instruction of a block, or at its end.
type Place = (Block, Option<Inst>);

impl Lowering<'_, '_> {
    fn insert<const N: usize>(&mut self, place: Place, op: Op, operands: [Operand; N]) {
        self.function.insert(place.0, place.1, self.names.inst(self.names.opcode(op), operands));
    }

    fn like(&mut self, reg: Operand) -> VReg {
        let class = reg.vreg().and_then(|reg| self.function[reg].class());
        self.function.new_vreg(class.unwrap_or(self.names.mask_classes[0]))
    }

    fn lower(&mut self, inst: Inst) {
        let Some(block) = self.function.block_of(inst) else { return };
        let (here, start) = ((block, Some(inst)), (block, self.function.first_inst(block)));
        let (exec, operands) = (self.names.exec, self.function[inst].operands.clone());
        match self.names.op(self.function[inst].opcode) {
            Some(Op::Phi) => self.phi(here, &operands),
            Some(Op::RegSequence) => {
                for (index, part) in operands[1..].chunks(2).enumerate() {
                    self.insert(here, Op::Copy, [part_of(operands[0], part[1], index == 0), part[0]]);
                }
            }
            Some(Op::InsertSubreg) => {
                self.insert(here, Op::Copy, [operands[0], operands[1]]);
                self.insert(here, Op::Copy, [part_of(operands[0], operands[3], false), operands[2]]);
            }
            Some(Op::If) => self.enter(here, &operands),
            Some(Op::Else) => self.switch(start, here, &operands),
            Some(Op::IfBreak) => {
                let exits = self.like(operands[0]);
                self.insert(here, Op::MaskAnd, [def(exits), exec.into(), operands[1]]);
                self.insert(here, Op::MaskOr, [operands[0], exits.into(), operands[2]]);
            }
            Some(Op::Loop) => {
                self.insert(here, Op::AndNotTerm, [def(exec), exec.into(), operands[0]]);
                self.insert(here, Op::BranchExecnz, [operands[1]]);
            }
            Some(Op::EndCf) => self.insert(start, Op::MaskOr, [def(exec), exec.into(), operands[0]]),
            // A restore that was written by hand must come before the copies of PHIs too.
            Some(Op::MaskOr) if operands[0] == def(exec) && self.follows_phis(inst) => {
                self.insert(start, Op::MaskOr, [operands[0], operands[1], operands[2]]);
            }
            _ => return self.share_tied_registers(here, inst),
        }
        self.function.remove(inst);
    }

    fn follows_phis(&self, inst: Inst) -> bool {
        let mut before = std::iter::successors(self.function.previous_inst(inst), |&i| self.function.previous_inst(i));
        before.all(|inst| self.function.is_copy(inst))
    }

    /// A register of its own carries the value, so that no copy overwrites what another still reads.
    fn phi(&mut self, here: Place, operands: &[Operand]) {
        let carrier = self.like(operands[0]);
        self.insert(here, Op::Copy, [operands[0], carrier.into()]);
        for input in operands[1..].chunks(2) {
            if let Some(from) = input[1].block() {
                self.insert((from, self.function.first_terminator(from)), Op::Copy, [def(carrier), input[0]]);
            }
        }
    }

    /// Lowers `SI_IF`. Without an `else`, it saves all of exec rather than the lanes that it turns off.
    fn enter(&mut self, here: Place, operands: &[Operand]) {
        let (exec, skip_to) = (self.names.exec, operands[2]);
        let is_else = |inst: Inst| self.function[inst].opcode == self.names.opcode(Op::Else);
        let has_else = skip_to.block().is_some_and(|block| self.function.insts(block).any(is_else));
        let saved = if has_else { def(self.like(operands[0])) } else { operands[0] };
        let entering = self.like(operands[0]);
        // The extra definition keeps the scheduler from moving vector instructions past it.
        self.insert(here, Op::Copy, [saved, exec.into(), implicit(RegOperand::def(exec))]);
        self.insert(here, Op::MaskAnd, [def(entering), as_use(saved), operands[1]]);
        if has_else {
            self.insert(here, Op::MaskXor, [operands[0], entering.into(), as_use(saved)]);
        }
        self.insert(here, Op::MoveTerm, [def(exec), entering.into()]);
        self.insert(here, Op::BranchExecz, [skip_to]);
    }

    /// Lowers `SI_ELSE`. The edge shape may disturb the AND that accounts for lanes lost in between.
    fn switch(&mut self, start: Place, here: Place, operands: &[Operand]) {
        let (exec, first_lanes) = (self.names.exec, self.like(operands[0]));
        let deviations = [Deviation::SecondReader, Deviation::LostLane, Deviation::OtherMask, Deviation::SccReader];
        let deviation = (self.is_edge && self.u.chance(25)).then(|| self.u.pick(&deviations));
        self.insert(start, Op::OrSaveExec, [def(first_lanes), operands[1]]);
        if deviation == Some(Deviation::LostLane) {
            self.insert(here, Op::MaskAndNot, [def(exec), exec.into(), 1.into()]);
        }
        let mask = if deviation == Some(Deviation::OtherMask) { operands[1] } else { first_lanes.into() };
        self.insert(here, Op::MaskAnd, [operands[0], exec.into(), mask]);
        if deviation == Some(Deviation::SccReader) {
            let any_lane = self.like(operands[0]);
            self.insert(here, Op::MaskSelect, [def(any_lane), 1.into(), 0.into()]);
            self.insert(here, Op::Nop, [0.into(), implicit(RegOperand::read(any_lane))]);
        } else if deviation == Some(Deviation::SecondReader) {
            self.insert(here, Op::Nop, [0.into(), implicit(RegOperand::read(first_lanes))]);
        }
        self.insert(here, Op::XorTerm, [def(exec), exec.into(), as_use(operands[0])]);
        self.insert(here, Op::BranchExecz, [operands[2]]);
    }

    fn share_tied_registers(&mut self, here: Place, inst: Inst) {
        for index in 0..self.function[inst].operands.len() {
            let Some(tied) = self.function.tied_def(inst, index) else { continue };
            let (result, source) = (self.function[inst].operands[tied], self.function[inst].operands[index]);
            let (Some(result_reg), Some(&source)) = (result.vreg(), source.reg()) else { continue };
            self.insert(here, Op::Copy, [def(result_reg), RegOperand::read(source.reg).with_sub(source.sub).into()]);
            self.function[inst].operands[index] = RegOperand { reg: result_reg.into(), sub: None, ..source }.into();
        }
    }
}

fn as_use(result: Operand) -> Operand {
    result.vreg().map_or(result, Operand::from)
}

/// The definition of part `index` of `tuple`. The first of them leaves the other parts undefined.
fn part_of(tuple: Operand, index: Operand, is_first: bool) -> Operand {
    let (Operand::Reg(tuple), Operand::SubIndex(index)) = (tuple, index) else { return tuple };
    tuple.with_sub(index).with(if is_first { RegFlags::UNDEF } else { RegFlags::empty() }).into()
}
