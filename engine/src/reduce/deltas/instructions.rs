//! Removes any instruction that is not control flow, as llvm-reduce does.

use cranelift_entity::SecondaryMap;

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Inst};
use crate::reduce::edit::values::Values;
use crate::reduce::edit::{Cascade, Edit, Fill, removable};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "instructions",
    summary: "removes instructions; their users read an earlier value or an IMPLICIT_DEF",
    steps: &[Step::exact(remove)],
};

fn remove(f: &mut Function, chunk: &mut Chunk) {
    let insts = chunk.select(removable(f));
    if insts.is_empty() {
        return;
    }
    let (values, mut is_removed) = (Values::new(f), SecondaryMap::<Inst, bool>::new());
    insts.iter().for_each(|&inst| is_removed[inst] = true);
    let mut replacements = Vec::new();
    for &inst in &insts {
        for old in values.results(f, inst).filter(|&reg| values.is_used(reg)) {
            let stays = |new| values.producer(f, new).is_some_and(|producer| !is_removed[producer]);
            let new = values.nearest(f, old, inst).find(|&new| f[new].constraint == f[old].constraint && stays(new));
            replacements.extend(new.map(|new| (old, new)));
        }
    }
    let mut edit = Edit::new(f, Fill::Undefined, Cascade::No);
    insts.into_iter().for_each(|inst| edit.remove(inst));
    replacements.into_iter().for_each(|(old, new)| _ = edit.replace(old, new));
    edit.finish();
}
