//! The target-independent opcodes: PHIs, and copies of all kinds.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Decoder;
use crate::interp::amdgpu::program::Action;
use crate::interp::amdgpu::registers::{File, Loc, Src};
use crate::mir::{Block, Inst, InstData, Operand, RegOperand};
use crate::target::{Generic, InstFlags};

/// A PHI is a copy into its inbox at the end of each predecessor, and a copy from there at the start
/// of its block. So lanes that come by different ways each bring their own value.
#[derive(Default)]
pub(super) struct Phis {
    /// The destination and the inbox.
    arriving: SecondaryMap<Block, SmallVec<[(Loc, Loc); 2]>>,
    leaving: SecondaryMap<Block, SmallVec<[(Loc, Src); 2]>>,
}

impl Phis {
    pub fn arriving(&self, block: Block) -> impl Iterator<Item = (Loc, Loc)> {
        self.arriving[block].iter().copied()
    }

    pub fn leaving(&self, block: Block) -> impl Iterator<Item = (Loc, Src)> {
        self.leaving[block].iter().copied()
    }
}

impl Decoder<'_> {
    /// Fails with a PHI that is not modelled.
    pub(super) fn plan_phis(&mut self) -> Result<Phis, Inst> {
        let (function, mut phis) = (self.function, Phis::default());
        for &block in function.blocks() {
            for phi in function.phis(block) {
                let dst = function[phi].reg(0).and_then(|def| self.loc(def)).ok_or(phi)?;
                let inbox = self.allocate(dst.file, dst.bits);
                phis.arriving[block].push((dst, inbox));
                for (value, from) in function[phi].phi_inputs() {
                    phis.leaving[from].push((inbox, self.read(value).ok_or(phi)?));
                }
            }
        }
        Ok(phis)
    }

    pub(super) fn generic(&mut self, inst: Inst) -> Option<()> {
        let data = &self.function[inst];
        let is_meta = self.function.desc(inst).is(InstFlags::META);
        match self.function.generic(inst)? {
            Generic::Copy => self.copy_instruction(data.reg(0)?, data.reg(1)?)?,
            Generic::ImplicitDef => {
                let def = data.reg(0)?;
                let dst = self.loc(def)?;
                self.copy(dst, if def.reg.phys().is_some() { Src::Stale(dst) } else { Src::Garbage });
            }
            Generic::Kill => {
                if let Some(def) = data.reg(0).filter(|def| def.is_def() && def.reg.virt().is_some()) {
                    self.copy_instruction(def, data.reg(1)?)?;
                }
            }
            Generic::RegSequence => self.assemble(data, Src::Garbage, data.explicit().get(1..)?)?,
            Generic::InsertSubreg => {
                let rest = self.read(data.reg(1)?)?;
                self.assemble(data, rest, data.explicit().get(2..)?)?;
            }
            Generic::Bundle => {}
            _ => is_meta.then_some(())?,
        }
        Some(())
    }

    fn copy_instruction(&mut self, def: &RegOperand, source: &RegOperand) -> Option<()> {
        let (dst, src) = (self.loc(def)?, self.read(source)?);
        // Until `si-fix-sgpr-copies`, SCC is copied to and from lane masks. Later it is 1, or anything but 0.
        if src == Src::Reg(Loc::SCC) && dst != Loc::SCC {
            let mask = self.allocate(File::Scalar, 64);
            self.emit(Action::FromScc(mask, if def.reg.virt().is_some() { u64::MAX } else { 1 }));
            self.copy(dst, Src::Reg(mask));
        } else if dst == Loc::SCC {
            let counted = if source.reg.virt().is_some() { Src::Reg(self.exec()) } else { Src::Const(u64::MAX) };
            (!src.is_in(File::Vector)).then(|| self.emit(Action::ToScc(src, counted)))?;
        } else {
            self.copy(dst, src);
        }
        Some(())
    }

    /// Writes `rest`, and over it pairs of a value and a subregister index.
    fn assemble(&mut self, data: &InstData, rest: Src, parts: &[Operand]) -> Option<()> {
        let def = data.reg(0)?;
        let dst = self.loc(def)?;
        let mut placed = SmallVec::<[(Loc, Src); 4]>::new();
        let result = if data.uses().any(|used| used.reg == def.reg) { self.allocate(dst.file, dst.bits) } else { dst };
        for pair in parts.chunks(2) {
            let [value, Operand::SubIndex(sub)] = pair else { return None };
            placed.push((self.sub_loc(result, *sub)?, self.value(value)?));
        }
        if placed.iter().map(|part| part.0.bits).sum::<u32>() != dst.bits {
            self.copy(result, rest);
        }
        placed.into_iter().for_each(|(part, value)| self.copy(part, value));
        if result != dst {
            self.copy(dst, Src::Reg(result));
        }
        Some(())
    }
}
