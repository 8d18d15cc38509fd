//! The start state of the registers.
//!
//! A pointer gets a region of its own, except in every fourth state, in which all pointers share one.

use super::registers::{
    Architecture, F0, FFLAGS, FIRST_TEMPORARY, FRM, PHYSICAL_SCALARS, PHYSICAL_VECTORS, Place, Registers, SP, Slot, VL,
};
use crate::interp::env::Env;
use crate::interp::inputs::{self, Choice, Inputs, Uses, Wanted};
use crate::interp::start::{Start, mix};
use crate::ir::Flags;
use crate::mir::{Function, Property};
use crate::semantics::{Context, FloatOp, Word, low_bits};
use crate::target::PhysReg;

/// In [`Inputs::registers`], the vector registers follow the scalar ones.
pub(super) fn mark_live_ins(function: &Function, architecture: &Architecture, inputs: &mut Inputs) {
    inputs.registers.resize(PHYSICAL_SCALARS + PHYSICAL_VECTORS, Wanted::default());
    for place in live_ins(function).into_iter().filter_map(|reg| architecture.place(reg)) {
        match place {
            Place::Scalar { slot, bits } => {
                inputs.registers[slot].uses |= Uses::LIVE_IN;
                inputs.registers[slot].bits = inputs.registers[slot].bits.max(bits);
            }
            Place::Run { slot, count } => {
                for wanted in &mut inputs.registers[slot..][..count] {
                    (wanted.uses, wanted.bits) = (wanted.uses | Uses::LIVE_IN, 64);
                }
            }
            Place::Vector { first, count } => {
                inputs.registers[PHYSICAL_SCALARS + first..][..count]
                    .iter_mut()
                    .for_each(|wanted| wanted.uses |= Uses::LIVE_IN);
            }
        }
    }
}

pub(super) fn start(function: &Function, regs: &mut Registers, saves_vectors: bool, env: &Env) {
    let (start, xlen, wanted) = (env.start, regs.architecture.xlen, &env.inputs.registers);
    for (slot, &wanted) in wanted.iter().enumerate().take(VL).skip(1) {
        let leftover = Word::known_unless(start.seed.wrapping_mul(2 * slot as u64 + 1), slot >= FIRST_TEMPORARY);
        regs.scalars[slot] = leftover.sign_extend(if slot < F0 { xlen } else { 64 });
        if wanted.uses.contains(Uses::LIVE_IN) {
            fill(regs, Place::Scalar { slot, bits: wanted.bits }, 0, wanted, env);
        }
    }
    for first in 0..PHYSICAL_VECTORS {
        // Only distinct leftovers show whether a register was restored from the right place.
        let words = regs.words_mut(Place::Vector { first, count: 1 }).iter_mut().filter(|_| saves_vectors);
        words.zip(0..).for_each(|(word, index)| *word = Word::undefined(start.random(mix(first as u64, index))));
    }
    for first in (0..PHYSICAL_VECTORS).filter(|first| wanted[PHYSICAL_SCALARS + first].uses.contains(Uses::LIVE_IN)) {
        fill(regs, Place::Vector { first, count: 1 }, 0, Wanted::default(), env);
    }
    // The global and the thread pointer.
    (SP + 1..FIRST_TEMPORARY).for_each(|slot| regs.scalars[slot] = Word::known(region(slot, xlen)));
    // A shadow call stack is as private as the other, and the global pointer points into it.
    if function.signature().is_some_and(|signature| signature.attributes.has(Flags::SHADOWCALLSTACK)) {
        regs.scalars[SP + 1] = Word::known(env.platform.stack.end - 0x1000);
    }
    regs.scalars[SP] = Word::known(env.frame.start_sp);
    regs.scalars[FFLAGS] = Word::known(if start.index == 0 { 0 } else { start.random(FFLAGS as u64) % 32 });
    // Generic instructions round to nearest.
    regs.scalars[FRM] =
        Word::known(if start.index == 0 || env.selection.is_some() { 0 } else { start.random(FRM as u64) % 5 });
}

/// Addresses of 64 bits are above 2^32, so that cutting one to a word shows.
fn region(slot: Slot, xlen: u32) -> u64 {
    if xlen == 64 { (1 << 32) + ((slot as u64) << 24) } else { 0x6000_0000 + ((slot as u64) << 22) }
}

/// `call` is 0 for an argument.
fn pointer(slot: Slot, call: u64, uses: Uses, xlen: u32, env: &Env) -> u64 {
    let (start, step) = (env.start, env.inputs.alignment.clamp(4, 4096));
    match start.index % 4 {
        _ if call != 0 => Inputs::pointer(&start, mix(call, slot as u64), xlen),
        3 => region(0, xlen) + step * (start.random(slot as u64) % 4).saturating_sub(1),
        // A loop may run from one pointer to a later one.
        2 if uses.contains(Uses::BOUND) => region(0, xlen) + 48 * step * slot as u64,
        // An atomic access to a byte or a half finds its word so.
        1 if uses.contains(Uses::ROUNDED) => region(slot, xlen) + start.random(slot as u64) % 4,
        _ => region(slot, xlen),
    }
}

/// Gives an input, or a result of `call`, a defined value from the seed.
pub(super) fn fill(regs: &mut Registers, place: Place, call: u64, wanted: Wanted, env: &Env) {
    let (start, xlen) = (env.start, regs.architecture.xlen);
    match place {
        Place::Scalar { slot, bits } if (F0..VL).contains(&slot) => {
            regs.scalars[slot] = Word::known(float(start, mix(call, slot as u64), bits) | !low_bits(bits));
        }
        Place::Scalar { slot, bits } => {
            let key = mix(call, slot as u64);
            let value = match env.inputs.choose(wanted, &start, key, start.index % 8 == 2) {
                Choice::Pointer => pointer(slot, call, wanted.uses, xlen, env),
                Choice::Number(number) => number,
                Choice::Any if xlen == 32 => start.value(key, 32),
                Choice::Any => integer(start, key),
            };
            regs.scalars[slot] = Word::known(wanted.promise.keep(value) | !low_bits(bits)).sign_extend(xlen);
        }
        Place::Run { slot, count } => {
            (slot..slot + count).for_each(|slot| fill(regs, Place::Scalar { slot, bits: 64 }, call, wanted, env));
        }
        Place::Vector { first, count } => {
            for first in first..first + count {
                let key = mix(!call, first as u64);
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
    let of_integer =
        |value: u64| FloatOp::FromInt { signed: true }.apply([Word::known(value); 3], Context::exact(64, width)).bits;
    let (choice, bits) = (start.random(!key), start.random(key));
    let infinity = of_integer(1) | of_integer(2);
    match choice % 8 {
        0..=3 => of_integer((bits % 19).wrapping_sub(9)),
        4 => [0, infinity, infinity | 1, u64::MAX >> (65 - width)][bits as usize % 4] | (bits >> 63) << (width - 1),
        _ => bits & low_bits(width),
    }
}

/// Without liveness, any physical register that is read may be an input.
pub(super) fn live_ins(function: &Function) -> Vec<PhysReg> {
    let mut regs: Vec<_> = inputs::live_ins(function).collect();
    if !function.header.is(Property::TracksRegLiveness) {
        regs.extend(
            function.all_insts().flat_map(|inst| function[inst].uses()).filter_map(|operand| operand.reg.phys()),
        );
        regs.retain(|&reg| !function.target().is_reserved(reg));
    }
    regs
}
