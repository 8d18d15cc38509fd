//! The calling conventions: where arguments are, and which registers survive a call.

use super::registers::{A0, Architecture, F0, FIRST_TEMPORARY, Place, RA, Registers, SP, Slot, VL, VTYPE, VXRM};
use crate::interp::env::{Env, Unrestored};
use crate::interp::inputs::Inputs;
use crate::interp::promises::{self, Class, Promise};
use crate::ir::{CallingConvention, Flags};
use crate::mir::{Function, ObjectKind, RegMask};
use crate::semantics::{Word, low_bits};

/// `s0` to `s11`, and in the other bank `fs0` to `fs11`.
pub(super) const CALLEE_SAVED: [Slot; 12] = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];

pub(super) fn is_saved_slot(slot: Slot) -> bool {
    slot < VL && CALLEE_SAVED.contains(&(slot % F0))
}

/// Whether frame lowering may take the register for its own, whatever inline assembly does to it.
pub(super) fn is_taken_by_frame(function: &Function, slot: Slot) -> bool {
    let [frame_pointer, base_pointer, ..] = CALLEE_SAVED;
    let frame = function.frame();
    let is_realigned = || frame.objects.iter().any(|object| object.alignment > 16);
    let is_dynamic = || frame.objects.iter().any(|object| object.kind == ObjectKind::VariableSized);
    let is_asked_for = || {
        function.signature().and_then(|own| own.attributes.string("frame-pointer")).is_some_and(|kind| kind != "none")
    };
    slot == SP
        || (slot == frame_pointer && (is_realigned() || is_dynamic() || frame.is_frame_address_taken || is_asked_for()))
        || (slot == base_pointer && is_realigned() && is_dynamic())
}

struct Abi {
    convention: CallingConvention,
    /// The widest float that is passed in, and preserved in, a floating-point register.
    float_bits: u32,
    /// Whether it is for the base sets with 16 registers.
    is_embedded: bool,
}

/// What the stack pointer is a multiple of at a call.
pub(super) fn stack_alignment(function: &Function, architecture: &Architecture) -> u64 {
    if Abi::of(function, architecture).is_embedded { (architecture.xlen / 8).into() } else { 16 }
}

fn is_interrupt_handler(function: &Function) -> bool {
    function.signature().is_some_and(|own| own.attributes.string("interrupt").is_some())
}

/// The vector registers that the function must restore. Bit N stands for `$vN`.
pub(super) fn saved_vectors(function: &Function) -> u32 {
    match function.signature().map(|own| own.convention) {
        _ if !function.target().has_feature("zve32x") => 0,
        _ if is_interrupt_handler(function) => u32::MAX,
        Some(CallingConvention::RiscvVector) => 0xff00_00fe,
        _ => 0,
    }
}

impl Abi {
    /// As in llc, an ABI that the features cannot support is ignored.
    fn of(function: &Function, architecture: &Architecture) -> Abi {
        let prefix = if architecture.xlen == 64 { "lp64" } else { "ilp32" };
        let named = function.abi().and_then(|name| name.strip_prefix(prefix)).map(|suffix| match suffix {
            "d" => (64, false),
            "f" => (32, false),
            suffix => (0, suffix == "e"),
        });
        let named = named.filter(|named| named.0 <= architecture.float_bits && (named.1 || !architecture.is_embedded));
        let default_bits = if architecture.is_embedded { 0 } else { architecture.float_bits };
        let (float_bits, is_embedded) = named.unwrap_or((default_bits, architecture.is_embedded));
        Abi {
            convention: function.signature().map(|signature| signature.convention).unwrap_or_default(),
            float_bits,
            is_embedded,
        }
    }
}

/// Gives each argument register what the IR promises of its argument.
pub(super) fn promise_arguments(function: &Function, architecture: &Architecture, inputs: &mut Inputs) {
    let (arguments, xlen) = (promises::arguments(function), architecture.xlen);
    let abi = Abi::of(function, architecture);
    let is_fast = abi.convention == CallingConvention::Fast;
    let float_bits = if is_fast { architecture.float_bits } else { abi.float_bits };
    let (mut next, mut floats, end) = (A0, 0, A0 + if abi.is_embedded { 6 } else { 8 });
    for (position, argument) in arguments.iter().enumerate() {
        let count = match argument.class {
            _ if matches!(abi.convention, CallingConvention::Ghc | CallingConvention::Other) => None,
            // `fastcc` goes on to temporaries.
            _ if is_fast && (next >= end || floats >= 8) => None,
            Class::Float(bits) if bits <= float_bits && floats < 8 => {
                floats += 1;
                Some(0)
            }
            Class::Integer(bits) | Class::Float(bits) if bits <= 2 * xlen => Some(bits.div_ceil(xlen) as usize),
            // It is passed by its address.
            Class::Integer(_) | Class::Float(_) if !is_fast => Some(1),
            _ => None,
        };
        let Some(count) = count else {
            // From here on, any free register may hold any of the remaining arguments.
            let Some(promise) = Promise::for_any_of(&arguments[position..]) else { return };
            let free = (FIRST_TEMPORARY..F0).filter(|slot| !(A0..next.min(end)).contains(slot));
            return free.for_each(|slot| inputs.registers[slot].promise = promise);
        };
        if count == 1 && next < end {
            inputs.registers[next].promise = argument.promise;
        }
        next += count;
    }
}

/// Sets of registers. Bit N stands for slot N, or for `$vN`.
#[derive(Clone, Copy, Default)]
pub(super) struct Clobbered {
    scalars: u64,
    /// Those of them whose low 32 bits are preserved.
    singles_kept: u64,
    vectors: u32,
}

impl Clobbered {
    pub fn by(mask: RegMask, function: &Function, regs: &Registers) -> Clobbered {
        let (architecture, mut clobbered) = (regs.architecture, Clobbered::default());
        let preserves = |reg| function.mask_preserves(mask, reg);
        for (slot, &reg) in architecture.scalars.iter().enumerate().skip(FIRST_TEMPORARY) {
            clobbered.scalars |= u64::from(!preserves(reg) && !architecture.is_kept_by_user(slot)) << slot;
            clobbered.singles_kept |= u64::from(slot >= F0 && preserves(architecture.singles[slot - F0])) << slot;
        }
        for (number, &reg) in architecture.vectors.iter().enumerate() {
            clobbered.vectors |= u32::from(!preserves(reg)) << number;
        }
        clobbered
    }
}

pub(super) fn clobber(regs: &mut Registers, clobbered: Option<Clobbered>, env: &mut Env) {
    for slot in [RA, VL, VTYPE, VXRM] {
        regs.scalars[slot] = env.garbage();
    }
    regs.scalars[RA] = regs.scalars[RA].sign_extend(regs.architecture.xlen);
    let Some(Clobbered { scalars, singles_kept, vectors }) = clobbered else { return };
    let garbage = env.garbage();
    for slot in (0..VL).filter(|slot| scalars >> slot & 1 != 0) {
        let kept = Word::known(if singles_kept >> slot & 1 != 0 { low_bits(32) } else { 0 });
        regs.set(slot, 64, kept.select(regs.scalars[slot], garbage));
    }
    for first in (0..32).filter(|first| vectors >> first & 1 != 0) {
        regs.words_mut(Place::Vector { first, count: 1 }).fill(garbage);
    }
}

pub(super) fn unrestored(
    function: &Function,
    regs: &Registers,
    at_entry: &[Word],
    has_epilogue: bool,
) -> Vec<Unrestored> {
    let architecture = regs.architecture;
    let changed = |(slot, bits): (Slot, u32)| {
        let [at_entry, at_exit] = [at_entry[slot], regs.scalars[slot]].map(|value| value.zero_extend(bits));
        (at_entry.bits != at_exit.bits).then_some(Unrestored {
            reg: architecture.scalars[slot],
            lane: None,
            at_entry,
            at_exit,
        })
    };
    // These are the stack pointer, the global pointer and the thread pointer.
    let pointers = (SP..FIRST_TEMPORARY).filter(|&slot| slot == SP || !architecture.is_kept_by_user(slot));
    let mut wrong: Vec<_> = pointers.filter_map(|slot| changed((slot, architecture.xlen))).collect();
    if !has_epilogue || function.signature().is_some_and(|signature| signature.attributes.has(Flags::NAKED)) {
        return wrong;
    }
    let abi = Abi::of(function, architecture);
    let saved: Vec<_> = match (&function.frame().callee_saved_registers, abi.convention) {
        (Some(listed), _) => {
            let place = |&reg| match architecture.place(reg)? {
                Place::Scalar { slot, bits } if slot < VL => {
                    Some((slot, bits.min(if slot < F0 { architecture.xlen } else { 64 })))
                }
                _ => None,
            };
            listed.iter().filter_map(place).collect()
        }
        (None, CallingConvention::Ghc) => Vec::new(),
        (None, _) if is_interrupt_handler(function) => {
            let integers = (FIRST_TEMPORARY..if abi.is_embedded { 16 } else { F0 }).chain([RA]);
            let floats = (F0..VL).map(|slot| (slot, architecture.float_bits));
            integers.map(|slot| (slot, architecture.xlen)).chain(floats).collect()
        }
        (None, convention) => {
            let integers = CALLEE_SAVED.into_iter().take(if abi.is_embedded { 2 } else { 12 }).chain([RA]);
            // `preserve_mostcc` has no floating-point registers in its list.
            let float_bits = if convention == CallingConvention::PreserveMost { 0 } else { abi.float_bits };
            integers
                .map(|slot| (slot, architecture.xlen))
                .chain(CALLEE_SAVED.map(|slot| (F0 + slot, float_bits)))
                .collect()
        }
    };
    wrong.extend(saved.into_iter().filter(|saved| !architecture.is_kept_by_user(saved.0)).filter_map(changed));
    let (saved, mut before) = (saved_vectors(function), &at_entry[VL..]);
    for (first, &reg) in architecture.vectors.iter().enumerate().filter(|(number, _)| saved >> number & 1 != 0) {
        let now = regs.words(Place::Vector { first, count: 1 });
        let changed = before.iter().zip(now).find(|(then, now)| then.bits != now.bits);
        wrong.extend(changed.map(|(&at_entry, &at_exit)| Unrestored { reg, lane: None, at_entry, at_exit }));
        before = &before[now.len()..];
    }
    wrong
}
