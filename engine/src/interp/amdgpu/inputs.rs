//! Start states that suit the function.
//!
//! One backward sweep finds what each register is used for at entry. It is only a guess: a wrong one
//! costs a discarded start state, never a wrong verdict.

use super::program::{Action, Compute, Data, Program};
use super::registers::{File, Loc, Src, Vector};
use crate::interp::env::{Start, mix};
use crate::interp::memory::Space;
use crate::isa::amdgpu::{Condition, Isa, Op, Place};
use crate::isa::{Word, low_bits};
use crate::mir::{Block, Function, Inst, Property};
use crate::target::PhysReg;

/// Where each lane's stack pointer starts.
pub(super) const STACK_TOP: u64 = 1 << 16;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Uses: u8 {
        /// The low dword of a pointer, or an offset.
        const ADDRESS = 1 << 0;
        const ADDRESS_HIGH = 1 << 1;
        const MASK = 1 << 2;
        /// It decides when a loop ends.
        const BOUND = 1 << 3;
        /// It is copied from a VGPR to an SGPR.
        const UNIFORM = 1 << 4;
        const LIVE_IN = 1 << 5;
    }
}

pub(in crate::interp) struct Inputs {
    /// By dword number.
    uses: [Uses; Place::TOTAL],
    /// No wave starts without lanes, but a fragment that tests its incoming exec expects to.
    may_start_empty: bool,
}

pub(super) fn live_ins(function: &Function) -> impl Iterator<Item = PhysReg> {
    let of_entry = function.entry().into_iter().flat_map(|entry| &function[entry].live_ins).map(|live| live.reg);
    of_entry.chain(function.header.live_ins.iter().map(|live| live.0))
}

impl Inputs {
    pub(super) fn infer(function: &Function, program: &Program) -> Inputs {
        let mut sweep = Sweep::new(program);
        let in_loops = loop_ends(function);
        for (&block, &ends_loop) in function.blocks().iter().zip(&in_loops).rev() {
            let edges = &program.edges[block];
            let actions = &program.actions[edges.entering.start..edges.leaving.end];
            actions.iter().rev().for_each(|action| sweep.visit(action, ends_loop));
        }

        let is_tracked = function.header.is(Property::TracksRegLiveness);
        let mut uses = [if is_tracked { Uses::empty() } else { Uses::LIVE_IN }; Place::TOTAL];
        for dword in &program.physical {
            uses[dword.number] |= sweep.of(dword.loc)[0];
        }
        let isa = Isa::of(function.target());
        for number in live_ins(function).filter_map(|reg| isa.place(reg)).flat_map(Place::dword_numbers) {
            uses[number] |= Uses::LIVE_IN;
        }
        let may_start_empty = function.entry().is_some_and(|entry| tests_incoming_exec(function, program, entry));
        Inputs { uses, may_start_empty }
    }

    pub(super) fn exec(&self, start: &Start, lanes: u32) -> u64 {
        let random = |key: u64| start.random(0xe8ec + key);
        let lane = random(0) % u64::from(lanes);
        let mask = match if start.index < 3 { start.index.into() } else { random(1) % 8 } {
            _ if self.may_start_empty && start.index % 8 == 3 => return 0,
            0 => u64::MAX,
            1 => random(2),
            2 | 3 => random(2) & random(3) & random(4),
            4 => low_bits(lane as u32),
            _ => 0,
        };
        (mask | 1 << lane) & low_bits(lanes)
    }

    pub(super) fn scalar(&self, number: usize, start: &Start, exec: u64, isa: &Isa) -> Word {
        let (uses, key) = (self.uses[number], number as u64);
        let stack = STACK_TOP * u64::from(isa.stack_scale);
        let bits = match number as u16 {
            Place::SP | Place::UNASSIGNED_SP => return Word::known(stack),
            Place::FP | Place::UNASSIGNED_FP => return Word::known(stack / 2),
            Place::SCC => start.random(key) & 1,
            _ if uses.contains(Uses::ADDRESS) => key << 22,
            _ if uses.contains(Uses::ADDRESS_HIGH) => 2 + key,
            _ if uses.contains(Uses::MASK) && isa.masks.lanes == 32 => mask(start, key, exec),
            _ if uses.contains(Uses::MASK) => mask(start, key / 2, exec) >> (32 * (key % 2)),
            _ => datum(uses, start, key),
        };
        let width = if number == usize::from(Place::SCC) { 1 } else { 32 };
        Word::known_unless(bits, !uses.contains(Uses::LIVE_IN)).zero_extend(width)
    }

    pub(super) fn vector(&self, number: usize, start: &Start, exec: u64, isa: &Isa) -> Vector {
        let (uses, key) = (self.uses[number], number as u64);
        if !uses.contains(Uses::LIVE_IN) {
            return Vector::splat(Word::undefined(start.random(key)));
        }
        let mut vector = Vector::splat(Word::known(0));
        let lanes = vector.bits[..isa.masks.lanes as usize].iter_mut().zip(0u64..);
        if uses.contains(Uses::ADDRESS) {
            // Each lane has 16 KiB. In one state of four, all of a lane's pointers are equal.
            let base = if start.index % 4 == 2 { 1 << 21 } else { key << 21 };
            let stride = if uses.contains(Uses::UNIFORM) { 0 } else { 1 << 14 };
            lanes.for_each(|(bits, lane)| *bits = (base + lane * stride) as u32);
        } else if uses.contains(Uses::ADDRESS_HIGH) {
            vector.bits.fill(1);
        } else if uses.contains(Uses::MASK) {
            vector.bits.fill(mask(start, key, exec) as u32);
        } else if uses.contains(Uses::UNIFORM) || (start.index > 0 && start.random(!key).is_multiple_of(4)) {
            vector.bits.fill(datum(uses, start, key) as u32);
        } else {
            lanes.for_each(|(bits, lane)| *bits = datum(uses, start, key | (lane + 1) << 16) as u32);
        }
        vector
    }
}

fn datum(uses: Uses, start: &Start, key: u64) -> u64 {
    if uses.contains(Uses::BOUND) { start.random(key) % 9 } else { start.value(key, 32) }
}

/// What matters about a lane mask is how it lies to exec.
fn mask(start: &Start, key: u64, exec: u64) -> u64 {
    let random = start.random(mix(key, 1));
    let choices = [0, u64::MAX, exec, exec | random, exec & random, !exec & random, random, random];
    choices[start.random(mix(key, 2)) as usize % choices.len()]
}

/// For each block in layout order: whether a back edge starts or ends there, as that is where loops test.
fn loop_ends(function: &Function) -> Vec<bool> {
    let mut ends = vec![false; function.blocks().len()];
    for (position, &block) in function.blocks().iter().enumerate() {
        for target in function.successors(block).filter_map(|target| function.block_position(target)) {
            if target <= position {
                (ends[target], ends[position]) = (true, true);
            }
        }
    }
    ends
}

fn tests_incoming_exec(function: &Function, program: &Program, entry: Block) -> bool {
    let isa = Isa::of(function.target());
    let writes_exec = |inst: Inst| {
        function[inst].defs().any(|def| def.reg.phys().is_some_and(|reg| isa.target.overlap(reg, isa.masks.exec)))
    };
    let before_write = function.insts(entry).take_while(|&inst| !writes_exec(inst));
    let mut actions = before_write.flat_map(|inst| &program.actions[program.steps[inst].actions.clone()]);
    actions.any(|action| matches!(action, Action::Branch(Condition::Exec(false), _)))
}

/// The later uses of each slot's current value.
struct Sweep {
    scalars: Vec<Uses>,
    vectors: Vec<Uses>,
    physical_vectors: usize,
}

impl Sweep {
    fn new(program: &Program) -> Sweep {
        Sweep {
            scalars: vec![Uses::empty(); program.scalar_slots],
            vectors: vec![Uses::empty(); program.vector_slots],
            physical_vectors: program.physical.iter().filter(|dword| dword.loc.file == File::Vector).count(),
        }
    }

    fn of(&mut self, loc: Loc) -> &mut [Uses] {
        let file = if loc.file == File::Vector { &mut self.vectors } else { &mut self.scalars };
        &mut file[loc.slots()]
    }

    /// The uses of the two dwords written to `dst`. A physical register held something unrelated before.
    fn take(&mut self, dst: Loc) -> [Uses; 2] {
        if dst.file == File::Scalar && dst.slot() == usize::from(Place::EXEC) {
            self.of(dst).iter_mut().for_each(|uses| *uses |= Uses::MASK);
        }
        let physical = if dst.file == File::Vector { self.physical_vectors } else { Place::SCALARS.into() };
        let slots = self.of(dst);
        let uses = [slots[0], slots[slots.len() - 1]];
        if dst.slot() < physical {
            slots.fill(Uses::empty());
        }
        uses
    }

    fn mark(&mut self, src: Src, uses: [Uses; 2]) {
        if let Some(loc) = src.loc().filter(|loc| loc.file == File::Vector || loc.slot() != usize::from(Place::EXEC)) {
            self.of(loc).iter_mut().zip(uses).for_each(|(slot, uses)| *slot |= uses);
        }
    }

    fn visit(&mut self, action: &Action, ends_loop: bool) {
        match *action {
            Action::Move(dst, src) => {
                let is_broadcast = dst.file == File::Scalar && src.is_in(File::Vector);
                let extra = if is_broadcast { Uses::UNIFORM } else { Uses::empty() };
                let uses = self.take(dst);
                self.mark(src, uses.map(|uses| uses | extra));
            }
            Action::ReadLane { dst, src, .. } => {
                let uses = self.take(dst);
                self.mark(src, uses.map(|uses| uses - Uses::UNIFORM));
            }
            Action::Compute(ref compute) => self.compute(compute),
            Action::Transfer(ref transfer) => {
                if let Data::Load { dst, .. } = transfer.data {
                    self.take(dst);
                }
                for &term in transfer.terms.iter().flatten().filter(|_| transfer.space != Space::Frame) {
                    self.mark(term, [Uses::ADDRESS, Uses::ADDRESS_HIGH]);
                }
            }
            Action::Restore(mask) | Action::Split { mask, .. } => self.mark(mask, [Uses::MASK; 2]),
            Action::Break { condition, .. } => self.mark(condition, [Uses::MASK | Uses::BOUND; 2]),
            Action::Branch(Condition::Scc(_), _) if ends_loop => self.scalars[Loc::SCC.slot()] |= Uses::BOUND,
            Action::Branch(Condition::Vcc(_), _) => {
                let bound = if ends_loop { Uses::BOUND } else { Uses::empty() };
                self.mark(Src::Reg(Loc::scalar(Place::VCC, 64)), [Uses::MASK | bound; 2]);
            }
            Action::Branch(Condition::Exec(true), _) if ends_loop => {
                self.scalars[usize::from(Place::EXEC)] |= Uses::BOUND
            }
            _ => {}
        }
    }

    fn compute(&mut self, compute: &Compute) {
        let of_result = compute.dst.map_or([Uses::empty(); 2], |dst| self.take(dst));
        let of_flag = compute.flag_out.map_or(Uses::empty(), |flag| self.take(flag)[0] & Uses::BOUND);
        let sources = || compute.sources.iter().flatten().map(|source| source.src);
        let is_scalar = compute.dst.is_some_and(|dst| dst.file == File::Scalar);
        let handles_masks = is_scalar && !sources().any(|src| matches!(src, Src::Const(value) if value != u64::MAX));
        let passed = match compute.alu.op {
            Op::Move => Uses::all(),
            Op::And | Op::Or | Op::Xor | Op::AndNot | Op::OrNot | Op::Not
                if handles_masks && of_result[0].contains(Uses::MASK) =>
            {
                Uses::MASK | Uses::BOUND
            }
            Op::Compare(_) => Uses::BOUND,
            Op::Add | Op::Sub | Op::Select => !Uses::MASK,
            Op::Mul | Op::Shl | Op::ShlAdd | Op::AddShl | Op::ScaledAdd(_) => {
                Uses::ADDRESS | Uses::ADDRESS_HIGH | Uses::UNIFORM
            }
            _ => Uses::UNIFORM,
        };
        let is_shift = matches!(compute.alu.op, Op::Shl | Op::ShlAdd);
        for (_, src) in sources().enumerate().filter(|&(index, _)| !(is_shift && index == 1)) {
            self.mark(src, of_result.map(|uses| (uses | of_flag) & passed));
        }
        if let Some(mask) = compute.flag_in {
            self.mark(mask, [Uses::MASK; 2]);
        }
    }
}
