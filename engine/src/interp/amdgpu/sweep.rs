//! How the uses of an action's result pass to its sources.

use super::program::{Action, Compute, Data, Program, Transfer};
use super::registers::{File, Loc, Src};
use crate::interp::backend::{Op as MachineOp, Ops};
use crate::interp::generic;
use crate::interp::inputs::{Inputs, Sweep, Uses, Wanted};
use crate::isa::amdgpu::{Condition, Isa, Op, Place, Segment};
use crate::mir::{Function, Inst};

const SCALARS: usize = Place::SCALARS as usize;

/// The sweep's slots are the physical scalars, all vectors with the physical ones first, and the other scalars.
struct Visitor<'a> {
    sweep: &'a mut Sweep,
    vector_slots: usize,
    has_objects: bool,
}

pub(super) fn run(function: &Function, program: &Program, ops: &Ops, isa: &Isa) -> Inputs {
    let physical = SCALARS + program.physical.iter().filter(|dword| dword.loc.file == File::Vector).count();
    let (vector_slots, has_objects) = (program.vector_slots, !function.frame().objects.is_empty());
    let mut inputs = Sweep::run(function, physical, program.scalar_slots + vector_slots, |sweep, block| {
        let (mut visitor, edges) = (Visitor { sweep, vector_slots, has_objects }, &program.edges[block]);
        program.actions[edges.leaving.clone()].iter().rev().for_each(|action| visitor.visit(action, None));
        for inst in function.insts(block).rev() {
            let actions = &program.actions[program.steps[inst].actions.clone()];
            actions.iter().rev().for_each(|action| visitor.visit(action, Some(inst)));
            if let MachineOp::Generic(meaning) = ops[inst] {
                let slots = |reg: &_| program.loc(isa, reg).map_or(0..0, |loc| slots_of(loc, vector_slots));
                generic::visit(function, inst, meaning, visitor.sweep, &slots);
            }
            if let MachineOp::Call { .. } = ops[inst] {
                for reg in function[inst].defs().filter_map(|def| def.reg.phys()) {
                    let dwords = isa.place(reg).into_iter().flat_map(Place::dword_numbers);
                    for (number, slot) in dwords.zip(program.locate(isa, reg).map_or(0..0, |loc| visitor.slots(loc))) {
                        visitor.sweep.returned(inst, number, slot);
                    }
                }
            }
        }
        program.actions[edges.entering.clone()].iter().rev().for_each(|action| visitor.visit(action, None));
        if function.entry() == Some(block) {
            program.actions[program.preloads.clone()].iter().for_each(|action| visitor.visit(action, None));
        }
    });
    let by_slot = std::mem::replace(&mut inputs.registers, vec![Wanted::default(); Place::TOTAL]);
    for dword in &program.physical {
        inputs.registers[dword.number] =
            by_slot[dword.loc.slot() + if dword.loc.file == File::Vector { SCALARS } else { 0 }];
    }
    inputs
}

fn slots_of(loc: Loc, vector_slots: usize) -> std::ops::Range<usize> {
    let skipped = match loc.file {
        File::Vector => SCALARS,
        _ if loc.slot() < SCALARS => 0,
        _ => vector_slots,
    };
    loc.slots().start + skipped..loc.slots().end + skipped
}

impl Visitor<'_> {
    fn slots(&self, loc: Loc) -> std::ops::Range<usize> {
        slots_of(loc, self.vector_slots)
    }

    /// The uses of the two dwords written to `dst`.
    fn take(&mut self, dst: Loc) -> [Uses; 2] {
        let slots = self.slots(dst);
        let extra = match u16::try_from(slots.start) {
            Ok(Place::EXEC) => Uses::MASK,
            // How much stack is allocated had better be small.
            Ok(Place::SP) => Uses::BOUND,
            _ => Uses::empty(),
        };
        let first = self.sweep.take(slots.start);
        [first | extra, slots.skip(1).fold(first, |_, slot| self.sweep.take(slot)) | extra]
    }

    fn mark(&mut self, src: Src, uses: [Uses; 2]) {
        let slots = src.loc().map_or(0..0, |loc| self.slots(loc));
        if slots.start != usize::from(Place::EXEC) {
            slots.zip(uses).for_each(|(slot, uses)| self.sweep.mark(slot, uses));
        }
    }

    fn visit(&mut self, action: &Action, inst: Option<Inst>) {
        let condition = self.sweep.condition();
        match *action {
            Action::Move(dst, src) => {
                let is_broadcast = dst.file == File::Scalar && src.is_in(File::Vector);
                let extra = if is_broadcast { Uses::UNIFORM } else { Uses::empty() };
                let uses = self.take(dst);
                self.mark(src, uses.map(|uses| uses | extra));
            }
            Action::FromScc(dst, _) => {
                let uses = self.take(dst)[0] & Uses::BOUND;
                self.mark(Src::Reg(Loc::SCC), [uses; 2]);
            }
            Action::ToScc(src, _) => {
                let uses = self.take(Loc::SCC);
                self.mark(src, uses);
            }
            Action::ReadLane { dst, src, .. } => {
                let uses = self.take(dst);
                self.mark(src, uses.map(|uses| uses - Uses::UNIFORM));
            }
            Action::Shuffle(ref shuffle) => {
                let uses = self.take(shuffle.dst);
                self.mark(shuffle.src, uses);
            }
            Action::Indexed { index, .. } => self.mark(index, [Uses::BOUND; 2]),
            Action::Compute(ref compute) => self.compute(compute),
            Action::Transfer(ref transfer) => inst.into_iter().for_each(|inst| self.transfer(transfer, inst)),
            Action::Restore(mask) | Action::Split { mask, .. } => self.mark(mask, [Uses::MASK; 2]),
            Action::Break { condition, .. } => self.mark(condition, [Uses::MASK | Uses::BOUND; 2]),
            Action::Branch(Condition::Scc(_), _) => self.mark(Src::Reg(Loc::SCC), [condition; 2]),
            Action::Branch(Condition::Vcc(_), _) => {
                self.mark(Src::Reg(Loc::scalar(Place::VCC, 64)), [Uses::MASK | condition; 2])
            }
            Action::Branch(Condition::Exec(true), _) => self.sweep.mark(Place::EXEC.into(), condition),
            _ => {}
        }
    }

    fn transfer(&mut self, transfer: &Transfer, inst: Inst) {
        let is_memory = matches!(transfer.segment, Segment::Scalar | Segment::Global | Segment::Flat | Segment::Lds);
        let spill = match transfer.terms {
            [Some(Src::Const(address)), None, _] | [None, Some(Src::Const(address)), _] if !is_memory => {
                Some(address.wrapping_add(transfer.offset))
            }
            _ => None,
        };
        match transfer.data {
            Data::Load { dst, .. } => {
                for (part, slot) in self.slots(dst).enumerate() {
                    let uses = self.sweep.take(slot);
                    self.sweep.loaded(inst, part, uses);
                    spill.into_iter().for_each(|at| {
                        *self.sweep.spilled.entry(at.wrapping_add(4 * part as u64)).or_default() |= uses
                    });
                }
            }
            Data::Update { dst, .. } => dst.into_iter().for_each(|dst| _ = self.take(dst)),
            Data::Store(src) => {
                for (slot, part) in src.loc().map_or(0..0, |loc| self.slots(loc)).zip(0..) {
                    let later = spill.and_then(|at| self.sweep.spilled.get(&at.wrapping_add(4 * part)).copied());
                    self.sweep.mark(slot, later.unwrap_or_default());
                }
            }
        }
        // Where there are stack objects, a scratch address is more likely an index into one than a caller's pointer.
        let uses = if is_memory || !self.has_objects { [Uses::ADDRESS, Uses::ADDRESS_HIGH] } else { [Uses::BOUND; 2] };
        transfer.terms.iter().flatten().for_each(|&term| self.mark(term, uses));
    }

    fn compute(&mut self, compute: &Compute) {
        let of_result = compute.dst.map_or([Uses::empty(); 2], |dst| self.take(dst));
        let of_flag = compute.flag_out.map_or(Uses::empty(), |flag| self.take(flag)[0] & Uses::BOUND);
        let sources = || compute.sources.iter().flatten().map(|source| source.src);
        let constant = sources().find_map(|src| if let Src::Const(value) = src { Some(value) } else { None });
        let is_scalar = compute.dst.is_some_and(|dst| dst.file == File::Scalar);
        let handles_masks =
            is_scalar && of_result[0].contains(Uses::MASK) && constant.is_none_or(|value| value == u64::MAX);
        let all = of_result.map(|uses| uses | of_flag);
        let (added, scaled) = (all.map(|uses| uses - Uses::MASK), all.map(Uses::scaled));
        let (uniform, lower) = (all.map(|uses| uses & Uses::UNIFORM), scaled.map(|uses| uses - Uses::UPPER));
        let passed = match compute.alu.op {
            Op::Move => [all; 3],
            Op::And | Op::Or | Op::Xor | Op::AndNot | Op::OrNot | Op::Not if handles_masks => {
                [all.map(|uses| uses & (Uses::MASK | Uses::BOUND)); 3]
            }
            Op::Compare(_) => {
                [[of_flag | Uses::TESTED, if of_flag.is_empty() { Uses::TESTED } else { Uses::UPPER }]; 3]
            }
            Op::Add | Op::Or | Op::Select | Op::Min | Op::Max => [added; 3],
            Op::Sub => [added, scaled, scaled],
            Op::Mul => [scaled, scaled, added],
            Op::Shl | Op::ShlAdd | Op::ShlOr => [scaled, uniform, added],
            Op::AddShl => [scaled, scaled, uniform],
            Op::ScaledAdd(_) => [scaled, added, added],
            // A small mask leaves a small number.
            Op::And if constant.is_none_or(|mask| mask > 0xff) => [lower; 3],
            Op::Shr | Op::Extract | Op::ExtractPacked => [lower, uniform, uniform],
            _ => [uniform; 3],
        };
        self.sweep.inputs.constants.extend(constant.filter(|_| passed[0][0].contains(Uses::TESTED)));
        sources().zip(passed).for_each(|(src, uses)| self.mark(src, uses));
        for source in compute.sources.iter().flatten() {
            let ty = source.field.map_or(source.ty, |field| field.1);
            if ty.is_float() {
                self.mark(source.src, Uses::of_floats(ty.bits()));
            }
        }
        if let Some(mask) = compute.flag_in {
            let decides = if compute.alu.op == Op::Select { of_result[0] & Uses::BOUND } else { Uses::empty() };
            self.mark(mask, [Uses::MASK | decides; 2]);
        }
    }
}
