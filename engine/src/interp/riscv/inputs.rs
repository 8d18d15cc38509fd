//! The start state of the registers.
//!
//! There is no calling convention. An input that reaches an address operand is taken for a pointer
//! and gets a region of its own, except in every fourth state, in which all pointers share one.

use std::cell::RefCell;

use super::access::{FirstFault, Volatility};
use super::pointers::{Origins, PointerTrace};
use super::registers::{Architecture, F0, FIRST_TEMPORARY, FRM, Place, Registers, SP, Slot, VL};
use crate::interp::env::{Start, mix};
use crate::isa::riscv::{Context, Csr, Decoded, FloatOp, Isa, Op, ScalarMeaning, ScalarRole};
use crate::isa::{Word, low_bits};
use crate::mir::{Function, MemOperand, Property};
use crate::target::PhysReg;

/// Addresses are above 2^32, so that cutting one to a word shows.
const FIRST_REGION: u64 = 0x1_0000_0000;
const REGION_BYTES: u64 = 1 << 24;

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
                    inputs.uses_floats |=
                        row.sources.contains(&ScalarRole::Rounding) || row.meaning == ScalarMeaning::Swap(Csr::Frm);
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
            let value = if (F0..VL).contains(&slot) { float(start, key, bits) } else { integer(start, key) };
            regs.scalars[slot] = Word::known(value | !low_bits(bits));
        }
        Place::Vector { first, count } => {
            for first in first..first + count {
                let key = mix(!key, first as u64);
                for (index, word) in (0..).zip(regs.words_mut(Place::Vector { first, count: 1 })) {
                    *word = Word::known(elements(start, mix(key, index)));
                }
            }
        }
    }
}

/// In every fourth state most integers are a word with something unrelated above it, which is what
/// tells a `W` instruction from the others.
fn integer(start: Start, key: u64) -> u64 {
    let upper = start.random(mix(key, 32));
    if start.index % 4 == 2 && !upper.is_multiple_of(4) {
        start.value(key, 32) | upper & !low_bits(32)
    } else {
        start.value(key, 64)
    }
}

/// A word of a vector: any bits, or integers or floats of one width.
fn elements(start: Start, key: u64) -> u64 {
    let width = 64 >> (start.seed % 3);
    let packed = |element: fn(Start, u64, u32) -> u64| {
        (0..64).step_by(width as usize).fold(0, |word, at| word | element(start, mix(key, at), width) << at)
    };
    match start.index % 4 {
        1 => packed(|start, key, width| start.value(key, width)),
        3 => packed(float),
        _ => start.random(key),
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
