//! Calls and returns.

use super::frame::layout_independent;
use super::registers::{Architecture, F0, FIRST_TEMPORARY, FRM, Place, RA, SP, Slot, VL, VTYPE, VXRM};
use super::symbols::Symbol;
use super::{Step, inputs};
use crate::interp::behaviour::{self, EventKind, What};
use crate::interp::env::Stop;
use crate::isa::{Word, low_bits};
use crate::mir::{InstData, Operand, RegMask, RegOperand};

/// `s0` to `s11`, and in the other bank `fs0` to `fs11`.
const CALLEE_SAVED: [Slot; 12] = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];
/// Callees that hold a piece of the caller.
const FRAGMENTS: [&str; 2] = ["@OUTLINED_FUNCTION", "&__riscv_restore"];

/// The registers that a call or return hands over.
pub(super) fn handed_over(architecture: &Architecture, inst: &InstData) -> impl Iterator<Item = RegOperand> {
    let is_data = move |operand: &RegOperand| architecture.slot(operand.reg).is_none_or(|slot| slot != SP && slot < VL);
    inst.uses().filter(|operand| operand.is_implicit()).copied().filter(is_data)
}

impl Step<'_> {
    fn observe_registers(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        for (position, operand) in (0..=u16::MAX).zip(handed_over(self.regs.architecture, self.data)) {
            words.clear();
            self.regs.fetch(operand, words, self.env)?;
            for (part, &word) in (0..=u16::MAX).zip(words.iter()) {
                let slot = behaviour::Slot { what: What::Register(position), part, lane: None };
                self.env.behaviour.observe(slot, layout_independent(word));
            }
        }
        if self.inputs.uses_floats {
            self.env.behaviour.observe(What::RoundingMode, self.regs.scalars[FRM]);
        }
        Ok(())
    }

    /// Records the call, and returns a key for its results.
    fn begin_call(&mut self, words: &mut Vec<Word>) -> Result<u64, Stop> {
        let key = match self.data.operands.first() {
            Some(&Operand::Opaque(text)) => {
                let callee = Symbol::parse(&self.function[text]);
                if FRAGMENTS.iter().any(|prefix| callee.name.starts_with(prefix)) {
                    return Err(Stop::Unmodelled("a call to an outlined part of the function".into()));
                }
                self.env.call(self.inst, callee.hash())
            }
            _ => {
                let callee = self.value(0)?;
                let key = self.env.call(self.inst, 0);
                self.env.behaviour.observe(What::Address, callee);
                key
            }
        };
        self.observe_registers(words).map(|()| key)
    }

    pub(super) fn call(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        let key = self.begin_call(words)?;
        for operand in &self.data.operands {
            if let Operand::Mask(mask) = *operand {
                self.clobber_unpreserved(mask);
            }
        }
        for slot in [RA, VL, VTYPE, VXRM] {
            self.regs.scalars[slot] = self.env.garbage();
        }
        for &def in self.data.defs() {
            if self.regs.architecture.slot(def.reg).is_none_or(|slot| (FIRST_TEMPORARY..VL).contains(&slot)) {
                inputs::fill(self.regs, self.regs.place(def)?, self.env.start, key);
            }
        }
        Ok(())
    }

    fn clobber_unpreserved(&mut self, mask: RegMask) {
        let (architecture, garbage) = (self.regs.architecture, self.env.garbage());
        let preserves = |reg| self.function.mask_preserves(mask, reg);
        for (slot, &reg) in architecture.scalars.iter().enumerate().skip(FIRST_TEMPORARY) {
            if !preserves(reg) {
                let keeps_single = slot >= F0 && preserves(architecture.singles[slot - F0]);
                let kept = Word::known(if keeps_single { low_bits(32) } else { 0 });
                self.regs.scalars[slot] = kept.select(self.regs.scalars[slot], garbage);
            }
        }
        for (first, _) in architecture.vectors.iter().enumerate().filter(|&(_, &reg)| !preserves(reg)) {
            self.regs.words_mut(Place::Vector { first, count: 1 }).fill(garbage);
        }
    }

    pub(super) fn tail_call(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        self.begin_call(words)?;
        self.env.behaviour.begin(EventKind::Exit, self.inst);
        self.check_restored()
    }

    pub(super) fn exit(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        self.env.behaviour.begin(EventKind::Exit, self.inst);
        self.observe_registers(words)?;
        self.check_restored()
    }

    /// Once a function has its epilogue, it must leave the caller's registers as it found them.
    fn check_restored(&self) -> Result<(), Stop> {
        let Some(entry) = &self.frame.saved else { return Ok(()) };
        let changed = |slot: Slot| self.regs.scalars[slot].bits ^ entry[slot].bits;
        let float_bits = low_bits(self.regs.architecture.saved_float_bits);
        if changed(SP) != 0 {
            Err(Stop::Trap("the stack pointer is not restored"))
        } else if changed(RA) != 0 {
            Err(Stop::Trap("the return address is lost"))
        } else if CALLEE_SAVED.iter().any(|&slot| changed(slot) != 0 || changed(F0 + slot) & float_bits != 0) {
            Err(Stop::Trap("a callee-saved register is not restored"))
        } else {
            Ok(())
        }
    }
}
