//! PHIs, copies and the other target-independent instructions.

use super::Step;
use super::registers::Registers;
use crate::interp::env::{Env, Stop};
use crate::isa::Word;
use crate::mir::{Block, Function, Operand, RegFlags, RegOperand};
use crate::target::{Generic, SubRegIdx};

/// All PHIs read before any writes.
pub(super) fn execute_phis(
    function: &Function,
    from: Block,
    to: Block,
    regs: &mut Registers,
    words: &mut Vec<Word>,
    env: &mut Env,
) -> Result<(), Stop> {
    words.clear();
    for phi in function.phis(to) {
        let input = function[phi].phi_inputs().find(|input| input.1 == from);
        regs.fetch(*input.ok_or(Stop::Trap("a PHI has no value for the edge taken"))?.0, words, env)?;
    }
    let mut taken = 0;
    for def in function.phis(to).filter_map(|phi| function[phi].reg(0)) {
        taken += regs.assign(*def, &words[taken..], env)?;
    }
    Ok(())
}

impl Step<'_> {
    pub(super) fn generic(&mut self, generic: Generic, words: &mut Vec<Word>) -> Result<(), Stop> {
        if generic == Generic::Kill {
            return self.kill(words);
        }
        let def = self.reg(0u8)?;
        let part = |index| Ok::<_, Stop>(def.with_sub(self.sub_index(index)?));
        match generic {
            Generic::Copy => self.copy(def, self.reg(1u8)?, words),
            Generic::ExtractSubreg => self.copy(def, self.reg(1u8)?.with_sub(self.sub_index(2)?), words),
            Generic::SubregToReg => self.copy(part(3)?.with(RegFlags::UNDEF), self.reg(2u8)?, words),
            Generic::InsertSubreg => {
                let part = part(3)?;
                self.copy(def, self.reg(1u8)?, words)?;
                self.copy(part, self.reg(2u8)?, words)
            }
            Generic::ImplicitDef => {
                let lost = if def.has(RegFlags::UNDEF) { def.with_sub(None) } else { def };
                self.regs.clobber(self.regs.place(lost)?, self.env);
                Ok(())
            }
            Generic::RegSequence => {
                self.regs.clobber(self.regs.place(def)?, self.env);
                (1..self.data.explicit().len())
                    .step_by(2)
                    .try_for_each(|index| self.copy(def.with_sub(self.sub_index(index + 1)?), self.reg(index)?, words))
            }
            _ => Err(self.unmodelled()),
        }
    }

    pub(super) fn copy(&mut self, to: RegOperand, from: RegOperand, words: &mut Vec<Word>) -> Result<(), Stop> {
        words.clear();
        self.regs.fetch(from, words, self.env)?;
        self.regs.assign(to, words, self.env).map(drop)
    }

    fn sub_index(&self, index: usize) -> Result<SubRegIdx, Stop> {
        match self.data.operands.get(index) {
            Some(&Operand::SubIndex(sub)) => Ok(sub),
            _ => Err(self.unmodelled()),
        }
    }

    /// No code is emitted, so a physical register keeps its bits, which mean something only if they are the source's.
    fn kill(&mut self, words: &mut Vec<Word>) -> Result<(), Stop> {
        let Some(&def) = self.data.reg(0).filter(|def| def.is_def()) else { return Ok(()) };
        let Some(physical) = def.reg.phys() else { return self.copy(def, self.reg(1u8)?, words) };
        let mut sources = self.data.uses().filter(|source| source.reads()).filter_map(|source| source.reg.phys());
        if !sources.any(|source| self.function.target().overlap(source, physical)) {
            self.regs.forget(self.regs.place(def)?);
        }
        Ok(())
    }
}
