//! The start state of the registers.
//!
//! There is no calling convention. An input that reaches an address operand is taken for a pointer
//! and gets a region of its own, except in every fourth state, in which all pointers share one.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::access::{FirstFault, Volatility};
use super::registers::{Architecture, F0, FIRST_TEMPORARY, FRM, Place, Registers, SP, Slot, VL};
use crate::interp::env::{Start, mix};
use crate::isa::riscv::{
    Context, Decoded, FloatOp, IntOp, Isa, Op, ScalarInst, ScalarMeaning, ScalarRole, VectorMeaning,
};
use crate::isa::{Word, low_bits};
use crate::mir::{Function, InstData, MemOperand, Operand, Property, Reg};
use crate::target::PhysReg;

/// Addresses are above 2^32, so that cutting one to a word shows.
const FIRST_REGION: u64 = 0x1_0000_0000;
const REGION_BYTES: u64 = 1 << 24;

/// Bit N stands for the value that `$xN` starts with.
type Origins = u32;

/// What both runs must know about the reference.
#[derive(Default)]
pub(in crate::interp) struct Inputs {
    live_ins: Vec<PhysReg>,
    pointers: Origins,
    /// The distance that keeps overlapping pointers aligned. `None` if memory operands may promise that they do not overlap.
    overlap_step: Option<u64>,
    pub(super) uses_vectors: bool,
    pub(super) uses_floats: bool,
    pub(super) volatility: Volatility,
    /// Of the reference's latest run.
    pub(super) first_faults: RefCell<Vec<FirstFault>>,
}

impl Inputs {
    pub(super) fn of(function: &Function) -> Inputs {
        let (isa, architecture) = (Isa::of(function.target()), Architecture::of(function.target()));
        let mut inputs = Inputs {
            live_ins: live_ins(function),
            volatility: Volatility::of(function),
            overlap_step: Some(4),
            ..Inputs::default()
        };
        let mut trace = PointerTrace::new(function, architecture);
        for inst in function.all_insts() {
            let data = &function[inst];
            let decoded = isa.decode(data.opcode);
            trace.visit(data, decoded, function.is_copy(inst) || function.is_phi(inst));
            match decoded {
                Some(Decoded::Vector(row)) => {
                    inputs.uses_vectors = true;
                    inputs.uses_floats |= row.family.is_float();
                }
                Some(Decoded::Scalar(row)) => {
                    inputs.uses_vectors |= row
                        .result
                        .iter()
                        .chain(&row.sources)
                        .any(|role| matches!(role, ScalarRole::Vectors(_) | ScalarRole::VType));
                    inputs.uses_floats |= row.sources.contains(&ScalarRole::Rounding);
                }
                None => {}
            }
            for promise in &data.memory {
                let step = inputs.overlap_step.filter(|_| !may_promise_no_alias(function, promise));
                inputs.overlap_step = step.map(|step| step.max(promise.alignment().min(4096)));
            }
        }
        inputs.live_ins.extend(function.target().reg("frm").filter(|_| inputs.uses_floats));
        inputs.live_ins.sort_unstable();
        inputs.live_ins.dedup();
        Inputs { pointers: trace.pointers, ..inputs }
    }

    pub(super) fn registers(&self) -> impl Iterator<Item = PhysReg> {
        self.live_ins.iter().copied()
    }

    pub(super) fn start(&self, regs: &mut Registers, sp: u64, start: Start) {
        for slot in 1..VL {
            regs.scalars[slot] = Word::known_unless(leftover(start, slot), slot >= FIRST_TEMPORARY);
        }
        for &reg in &self.live_ins {
            match regs.architecture.place(reg) {
                Some(Place::Scalar { slot: slot @ 1..F0, .. }) if self.pointers >> slot & 1 == 1 => {
                    regs.scalars[slot] = Word::known(self.pointer(slot, start));
                }
                Some(place @ (Place::Scalar { slot: 1..VL, .. } | Place::Vector { .. })) => fill(regs, place, start, 0),
                _ => {}
            }
        }
        regs.scalars[SP] = Word::known(sp);
        regs.scalars[FRM] = Word::known(if start.index == 0 { 0 } else { start.random(FRM as u64) % 5 });
    }

    fn pointer(&self, slot: Slot, start: Start) -> u64 {
        match self.overlap_step.filter(|_| start.index % 4 == 3) {
            Some(step) => FIRST_REGION + step * (start.random(slot as u64) % 4).saturating_sub(1),
            None => FIRST_REGION + slot as u64 * REGION_BYTES,
        }
    }
}

/// What the caller left in a register that is no input.
fn leftover(start: Start, slot: Slot) -> u64 {
    start.seed.wrapping_mul(2 * slot as u64 + 1)
}

/// Gives an input, or a result of the call with `key`, a defined value from the seed.
pub(super) fn fill(regs: &mut Registers, place: Place, start: Start, key: u64) {
    match place {
        Place::Scalar { slot, bits } => {
            let key = mix(key, slot as u64);
            let value = if (F0..VL).contains(&slot) { float(start, key, bits) } else { start.value(key, bits) };
            regs.scalars[slot] = Word::known(value | !low_bits(bits));
        }
        Place::Vector { first, count } => {
            for first in first..first + count {
                let key = mix(!key, first as u64);
                for (index, word) in (0..).zip(regs.words_mut(Place::Vector { first, count: 1 })) {
                    let key = mix(key, index);
                    *word = Word::known(if start.index % 2 == 0 { start.random(key) } else { start.value(key, 64) });
                }
            }
        }
    }
}

/// A small integer, a zero, an infinity, a NaN, or any bits.
fn float(start: Start, key: u64, width: u32) -> u64 {
    let of_integer = |value: u64| {
        Op::Float(FloatOp::FromInt { signed: true }).apply([Word::known(value); 3], Context::exact(64, width)).bits
    };
    let (choice, bits) = (start.random(!key), start.random(key));
    let infinity = of_integer(1) | of_integer(2);
    match choice % 8 {
        0..=3 => of_integer((bits % 19).wrapping_sub(9)),
        4 => [0, infinity, infinity | 1, u64::MAX >> (65 - width)][bits as usize % 4] | (bits >> 63) << (width - 1),
        _ => bits & low_bits(width),
    }
}

/// Without liveness, any physical register that is read may be an input.
fn live_ins(function: &Function) -> Vec<PhysReg> {
    let listed = function.entry().into_iter().flat_map(|entry| &function[entry].live_ins).map(|live_in| live_in.reg);
    let mut regs: Vec<_> = listed.chain(function.header.live_ins.iter().map(|live_in| live_in.0)).collect();
    if !function.header.is(Property::TracksRegLiveness) {
        regs.extend(
            function.all_insts().flat_map(|inst| function[inst].uses()).filter_map(|operand| operand.reg.phys()),
        );
        regs.retain(|&reg| !function.target().is_reserved(reg));
    }
    regs
}

fn may_promise_no_alias(function: &Function, promise: &MemOperand) -> bool {
    promise.metadata.is_some()
        || promise
            .pointer
            .is_some_and(|text| function[text].starts_with(['@', '`']) || function[text].starts_with("%ir."))
}

/// Follows the inputs through copies, sums and spills, once in layout order. A miss only costs start states.
struct PointerTrace {
    architecture: &'static Architecture,
    physical: [Origins; F0],
    virtuals: Vec<Origins>,
    /// By the base and the offset of the spill.
    spilled: FxHashMap<(Operand, Option<i64>), Origins>,
    pointers: Origins,
}

impl PointerTrace {
    fn new(function: &Function, architecture: &'static Architecture) -> PointerTrace {
        let physical = std::array::from_fn(|slot| if slot == 0 || slot == SP { 0 } else { 1 << slot });
        PointerTrace {
            architecture,
            physical,
            virtuals: vec![0; function.vregs().len()],
            spilled: FxHashMap::default(),
            pointers: 0,
        }
    }

    fn entry(&mut self, reg: Reg) -> Option<&mut Origins> {
        match reg {
            Reg::Virt(reg) => self.virtuals.get_mut(reg.as_u32() as usize),
            _ => self.physical.get_mut(self.architecture.slot(reg).filter(|&slot| slot != 0)?),
        }
    }

    fn origins(&mut self, inst: &InstData, index: usize) -> Origins {
        inst.reg(index).and_then(|operand| self.entry(operand.reg).copied()).unwrap_or(0)
    }

    fn visit(&mut self, inst: &InstData, decoded: Option<Decoded>, is_copy: bool) {
        let result = match decoded {
            Some(Decoded::Scalar(row)) => self.scalar(inst, row),
            Some(Decoded::Vector(row)) if row.family.meaning.addressing().is_some() => {
                let is_store = matches!(row.family.meaning, VectorMeaning::Store(_));
                self.pointers |= self.origins(inst, usize::from(row.at.sources) + usize::from(is_store));
                0
            }
            None if is_copy => (1..inst.operands.len()).fold(0, |all, index| all | self.origins(inst, index)),
            _ => 0,
        };
        for def in inst.defs() {
            if let Some(entry) = self.entry(def.reg) {
                *entry = result;
            }
        }
    }

    fn scalar(&mut self, inst: &InstData, row: &ScalarInst) -> Origins {
        let first = usize::from(row.result.is_some()) + if row.predicated { ScalarInst::PREDICATE } else { 0 };
        let otherwise = if row.predicated { self.origins(inst, first - 1) } else { 0 };
        let (a, b) = (self.origins(inst, first), self.origins(inst, first + 1));
        let spill = |index: usize| {
            let base = match *inst.operands.get(index)? {
                Operand::Reg(base) => (self.architecture.slot(base.reg)? == SP).then_some(Operand::Imm(0))?,
                other => other,
            };
            Some((base, inst.imm(index + 1)))
        };
        let result = match row.meaning {
            ScalarMeaning::Load { .. } | ScalarMeaning::LoadRegisters => {
                self.pointers |= a;
                spill(first).and_then(|key| self.spilled.get(&key).copied()).unwrap_or(0)
            }
            ScalarMeaning::Store { .. } | ScalarMeaning::StoreRegisters => {
                self.spilled.extend(spill(first + 1).map(|key| (key, a)));
                self.pointers |= b;
                0
            }
            ScalarMeaning::Select => self.origins(inst, first + 3) | self.origins(inst, first + 4),
            ScalarMeaning::Compute { op, width: 64, .. } => match op {
                Op::Int(IntOp::Add) if a == 0 || (a & self.pointers == 0 && b & self.pointers != 0) => b,
                Op::Move | Op::Int(IntOp::Add | IntOp::Sub) => a,
                Op::Int(IntOp::ShiftAdd(_) | IntOp::ShiftAddWord(_)) => b,
                _ => 0,
            },
            _ => 0,
        };
        result | otherwise
    }
}
