//! The target-independent instructions that only move values, as copies between a backend's registers.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::backend::{Op, Ops};
use crate::mir::{Block, Function, Inst, InstData, Operand, RegOperand};
use crate::target::{Generic, SubRegIdx};

/// A backend's decoder. A method that returns `None` has met an operand without a model.
pub(super) trait Copier {
    /// Where a register, or a part of one, is.
    type Place: Copy + PartialEq;
    type Source: Copy;
    const GARBAGE: Self::Source;

    fn place(&mut self, operand: &RegOperand) -> Option<Self::Place>;
    fn part(&self, whole: Self::Place, sub: SubRegIdx) -> Option<Self::Place>;
    /// In any unit.
    fn size(place: Self::Place) -> u32;
    fn temporary(&mut self, like: Self::Place) -> Self::Place;
    fn contents(place: Self::Place) -> Self::Source;
    /// The bits that `place` holds, but undefined.
    fn stale(place: Self::Place) -> Self::Source;
    fn source(&mut self, operand: &Operand) -> Option<Self::Source>;
    /// Adds a copy to the current instruction.
    fn copy(&mut self, to: Self::Place, from: Self::Source);

    fn copy_register(&mut self, def: &RegOperand, source: &RegOperand) -> Option<()> {
        let (to, from) = (self.place(def)?, self.source(&Operand::Reg(*source))?);
        self.copy(to, from);
        Some(())
    }

    /// What `IMPLICIT_DEF` leaves in a physical register.
    fn left_undefined(place: Self::Place) -> Self::Source;
}

/// Decodes `inst` if it only moves values.
pub(super) fn decode<C: Copier>(copier: &mut C, function: &Function, inst: Inst) -> Option<Op> {
    let data = &function[inst];
    let decoded = match function.generic(inst) {
        Some(Generic::Copy) => data.reg(0).zip(data.reg(1)).and_then(|(def, source)| copier.copy_register(def, source)),
        Some(Generic::ImplicitDef) => undefine(copier, data),
        Some(Generic::Kill) => kill(copier, function, data),
        Some(Generic::ExtractSubreg) => extract(copier, data),
        Some(Generic::RegSequence) => assemble(copier, data, None, 1),
        Some(Generic::InsertSubreg) => assemble(copier, data, data.operands.get(1), 2),
        Some(Generic::SubregToReg) => assemble(copier, data, None, data.explicit().len().saturating_sub(2)),
        None if function.opcode_name(inst) == "ARITH_FENCE" => {
            data.reg(0).zip(data.reg(1)).and_then(|(def, source)| copier.copy_register(def, source))
        }
        // These give a register some value. The second is how LLVM 18 spells it.
        None if ["INIT_UNDEF", "PseudoRVVInitUndef"]
            .iter()
            .any(|name| function.opcode_name(inst).starts_with(name)) =>
        {
            undefine(copier, data)
        }
        _ => return None,
    };
    Some(decoded.map_or(Op::Unmodelled, |()| Op::Own))
}

fn undefine<C: Copier>(copier: &mut C, data: &InstData) -> Option<()> {
    let def = data.reg(0)?;
    let place = copier.place(def)?;
    copier.copy(place, if def.reg.phys().is_some() { C::left_undefined(place) } else { C::GARBAGE });
    Some(())
}

/// No code is emitted, so a physical register keeps its bits, which mean something only if they are the source's.
fn kill<C: Copier>(copier: &mut C, function: &Function, data: &InstData) -> Option<()> {
    let Some(def) = data.reg(0).filter(|def| def.is_def() && !def.is_implicit()) else { return Some(()) };
    let Some(physical) = def.reg.phys() else { return copier.copy_register(def, data.reg(1)?) };
    let mut sources = data.uses().filter(|source| source.reads()).filter_map(|source| source.reg.phys());
    if !sources.any(|source| function.target().overlap(source, physical)) {
        let place = copier.place(def)?;
        copier.copy(place, C::stale(place));
    }
    Some(())
}

fn extract<C: Copier>(copier: &mut C, data: &InstData) -> Option<()> {
    let &Operand::SubIndex(sub) = data.operands.get(2)? else { return None };
    let (to, whole) = (copier.place(data.reg(0)?)?, copier.place(data.reg(1)?)?);
    copier.copy(to, C::contents(copier.part(whole, sub)?));
    Some(())
}

/// Writes `rest`, and over it the pairs of a value and a subregister index from operand `first` on.
fn assemble<C: Copier>(copier: &mut C, data: &InstData, rest: Option<&Operand>, first: usize) -> Option<()> {
    let def = data.reg(0)?;
    let whole = copier.place(def)?;
    let result = if data.uses().any(|used| used.reg == def.reg) { copier.temporary(whole) } else { whole };
    let mut placed = SmallVec::<[(C::Place, C::Source); 4]>::new();
    for pair in data.explicit().get(first..)?.chunks(2) {
        let [value, Operand::SubIndex(sub)] = pair else { return None };
        placed.push((copier.part(result, *sub)?, copier.source(value)?));
    }
    if placed.iter().map(|part| C::size(part.0)).sum::<u32>() != C::size(whole) {
        let rest = rest.map_or(Some(C::GARBAGE), |rest| copier.source(rest))?;
        copier.copy(result, rest);
    }
    placed.into_iter().for_each(|(part, value)| copier.copy(part, value));
    if result != whole {
        copier.copy(whole, C::contents(result));
    }
    Some(())
}

/// A PHI is a copy into a temporary at the end of each predecessor, and a copy from there at the start of
/// its block. So all PHIs read before any writes, and lanes that come by different ways each bring their own value.
pub(super) struct Phis<Place: Copy, Source: Copy> {
    /// The destination and the temporary.
    pub arriving: SecondaryMap<Block, SmallVec<[(Place, Place); 2]>>,
    pub leaving: SecondaryMap<Block, SmallVec<[(Place, Source); 2]>>,
}

/// Marks a PHI without a model in `ops`.
pub(super) fn plan_phis<C: Copier>(copier: &mut C, function: &Function, ops: &mut Ops) -> Phis<C::Place, C::Source> {
    let mut phis = Phis { arriving: SecondaryMap::new(), leaving: SecondaryMap::new() };
    for &block in function.blocks() {
        for phi in function.phis(block) {
            let mut plan = || {
                let def = copier.place(function[phi].reg(0)?)?;
                let temporary = copier.temporary(def);
                phis.arriving[block].push((def, temporary));
                for (&value, from) in function[phi].phi_inputs() {
                    phis.leaving[from].push((temporary, copier.source(&value.into())?));
                }
                Some(Op::Nothing)
            };
            ops[phi] = plan().unwrap_or(Op::Unmodelled);
        }
    }
    phis
}
