//! Hands definitions over to placeholders: all those of an instruction, then single implicit ones.

use super::{Chunk, DeltaPass, Step, implicit_operands};
use crate::analysis::DefUse;
use crate::mir::{Function, Inst, RegFlags, RegOperand};
use crate::reduce::edit::{Cascade, Edit, Fill, is_in_bundle, removable, sources};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "register-defs",
    summary: "moves definitions to an IMPLICIT_DEF in the same place",
    steps: &[Step::exact(replace_instructions), Step::exact(replace_implicit)],
};

fn candidates(f: &Function) -> impl Iterator<Item = Inst> {
    removable(f).filter(|&inst| !f.is_terminator(inst) && !is_in_bundle(f, inst) && !sources::is_placeholder(f, inst))
}

/// Gives each virtual one of `defs` that is read a placeholder where `inst` is.
fn hand_over(edit: &mut Edit, chains: &DefUse, inst: Inst, mut defs: Vec<RegOperand>) {
    let is_read = |def: &RegOperand| def.reg.virt().is_some_and(|reg| !chains.uses(reg).is_empty());
    defs.iter().filter(|def| !is_read(def)).for_each(|def| edit.orphan(def.reg));
    let f = &mut *edit.f;
    let Some(block) = f.block_of(inst) else { return };
    let before = if f.is_phi(inst) { f.first_non_phi(block) } else { Some(inst) };
    defs.dedup_by_key(|def| (def.reg, def.sub));
    for def in defs.into_iter().filter(is_read) {
        let def = RegOperand::def(def.reg).with_sub(def.sub).with(def.flags & RegFlags::UNDEF);
        f.insert(block, before, sources::placeholder(f, def));
    }
}

fn replace_instructions(f: &mut Function, chunk: &mut Chunk) {
    let insts = chunk.select(candidates(f).filter(|&inst| f[inst].defs().any(|def| def.reg.virt().is_some())));
    if insts.is_empty() {
        return;
    }
    let chains = DefUse::new(f);
    let mut edit = Edit::new(f, Fill::Undefined, Cascade::No);
    for inst in insts {
        let defs = edit.f[inst].defs().copied().collect();
        hand_over(&mut edit, &chains, inst, defs);
        edit.f.remove(inst);
    }
    edit.finish();
}

fn replace_implicit(f: &mut Function, chunk: &mut Chunk) {
    let operands = candidates(f).flat_map(|inst| implicit_operands::extra(f, inst).into_iter().map(move |i| (inst, i)));
    let def = |(inst, index): (Inst, usize)| Some((inst, index, *f[inst].reg(index).filter(|def| def.is_def())?));
    let defs = chunk.select(operands.filter_map(def));
    if defs.is_empty() {
        return;
    }
    let chains = DefUse::new(f);
    let mut edit = Edit::new(f, Fill::Undefined, Cascade::No);
    for (inst, index, def) in defs.into_iter().rev() {
        edit.f[inst].operands.remove(index);
        hand_over(&mut edit, &chains, inst, vec![def]);
    }
    edit.finish();
}
