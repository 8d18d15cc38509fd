//! The calling conventions: where arguments are, and which registers survive a call.

use super::Wave;
use super::program::Physical;
use super::registers::File;
use crate::interp::env::{Env, Unrestored};
use crate::interp::inputs::{Inputs, Uses};
use crate::interp::promises::{self, Class, Shape};
use crate::ir::{CallingConvention, Flags};
use crate::isa::amdgpu::{Chips, Place};
use crate::mir::{Function, InstData, RegMask};
use crate::target::PhysReg;

/// Gives each VGPR that holds an argument what the IR promises of it. A kernel's arguments are in memory.
pub(super) fn promise_arguments(function: &Function, inputs: &mut Inputs) {
    if function.signature().is_none_or(|signature| signature.convention.is_entry()) {
        return;
    }
    let mut registers = inputs.registers[Place::SCALARS.into()..].iter_mut().take(31);
    for argument in promises::arguments(function).into_iter().filter(|argument| !argument.is_inreg) {
        let (Class::Integer(bits) | Class::Float(bits)) = argument.class else { return };
        for (dword, wanted) in registers.by_ref().take(bits.div_ceil(32) as usize).enumerate() {
            match argument.promise.shape {
                Shape::Pointer { .. } => wanted.uses |= if dword == 0 { Uses::ADDRESS } else { Uses::ADDRESS_HIGH },
                _ if bits <= 32 => wanted.promise = argument.promise,
                _ => {}
            }
        }
    }
}

impl Wave<'_> {
    pub(super) fn clobber_unpreserved(&mut self, mask: RegMask, env: &mut Env) {
        // No mask lists these, since the register allocator never sees them.
        const RESERVED: [u16; 4] = [Place::SP, Place::FP, Place::EXEC, Place::EXEC + 1];
        let isa = self.state.isa;
        let resource =
            self.function.info().scratch_resource.and_then(|reg| isa.place(reg)).map_or(0..0, Place::dword_numbers);
        for index in 0..self.program.physical.len() {
            let Physical { reg, number, loc } = self.program.physical[index];
            let is_reserved = RESERVED.map(usize::from).contains(&number)
                || resource.contains(&number)
                || number > usize::from(Place::M0) && loc.file == File::Scalar;
            if !is_reserved && !self.function.mask_preserves(mask, reg) {
                let garbage = env.garbage();
                self.write_pieces(loc, &mut |_, _| garbage);
            }
        }
    }

    /// Whether the function must preserve a register. `None` if it has no caller to do that for.
    fn convention(&self) -> Option<impl Fn(PhysReg) -> bool> {
        let (function, isa) = (self.function, self.state.isa);
        let signature = function.signature();
        let suffix = if Chips::CDNA.contains(isa.chip) { "_gfx90ainsts" } else { "" };
        let mask = match signature.map(|signature| signature.convention) {
            None => None,
            Some(CallingConvention::C | CallingConvention::Fast | CallingConvention::Cold) => Some("csr_amdgpu"),
            Some(CallingConvention::AmdgpuGfx) => Some("csr_amdgpu_si_gfx"),
            Some(_) => return None,
        };
        let mask = mask.and_then(|name| isa.target.mask(&format!("{name}{suffix}")));
        // Callers learn what such a function clobbers, by interprocedural register allocation.
        let is_free =
            signature.is_some_and(|signature| signature.is_local && signature.attributes.has(Flags::NORECURSE));
        let listed = &function.frame().callee_saved_registers;
        let is_saved = move |reg| match mask {
            Some(mask) => !isa.target.is_constant(reg) && isa.target.mask_preserves(mask, reg),
            None => isa.is_callee_saved(reg),
        };
        (!self.program.is_entry).then_some(move |reg| {
            !is_free && is_saved(reg) && listed.as_ref().is_none_or(|listed| listed.contains(&reg))
        })
    }

    /// A callee must keep the callee-saved registers, and in every VGPR the lanes that did not call it.
    pub(super) fn unrestored_at(&self, exit: &InstData, env: &Env) -> Option<Vec<Unrestored>> {
        let (state, program, must_restore) = (&self.state, &self.program, env.frame.must_restore);
        // Code that turns on other lanes writes them in whatever registers it is given.
        let has_strayed = env.is_reference() && program.has_virtuals && state.ever_active != state.at_entry;
        let is_saved = self.convention().filter(|_| !has_strayed)?;
        let is_result = |dword: &Physical| {
            let mut results =
                exit.uses().filter(|used| used.is_implicit()).filter_map(|used| state.isa.place(used.reg.phys()?));
            results.any(|place| place.dword_numbers().contains(&dword.number))
        };
        let changed = |dword: &Physical| {
            let is_owed =
                || must_restore && (dword.number == usize::from(Place::FP) || is_saved(dword.reg)) && !is_result(dword);
            let values = |lane| (state.initial.lane(dword.loc, lane), state.registers.lane(dword.loc, lane));
            let differs = |&lane: &usize| values(lane).0.bits != values(lane).1.bits;
            let lane = if dword.loc.file == File::Vector {
                // Frame lowering saves whole registers only where it has been told to.
                let is_unsaved = || env.is_reference() && !self.function.info().wwm_registers.contains(&dword.reg);
                let others = if must_restore || is_unsaved() { !state.at_entry } else { 0 };
                let kept = state.all_lanes() & if is_owed() { u64::MAX } else { others };
                Some((0..64 - kept.leading_zeros() as usize).filter(|lane| kept >> lane & 1 != 0).find(differs)?)
            } else {
                // `si-lower-sgpr-spills` saves these before the last virtual register goes, so no later pass owes that.
                let is_past_saving = env.is_reference()
                    && !program.has_virtuals
                    && is_saved(dword.reg)
                    && !(Place::FP..=Place::FP + 1).contains(&(dword.number as _));
                (differs(&0) && (dword.number == usize::from(Place::SP) || is_owed() || is_past_saving))
                    .then_some(None)?
            };
            let (at_entry, at_exit) = values(lane.unwrap_or(0));
            Some(Unrestored { reg: dword.reg, lane: lane.map(|lane| lane as u16), at_entry, at_exit })
        };
        Some(program.physical.iter().filter_map(changed).collect())
    }
}
