//! Removes instructions that have effects, and the producers that only they needed.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;
use crate::reduce::edit::structure::LaneMasks;
use crate::reduce::edit::{Cascade, Demand, Fill, removable, remove_all};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "effects",
    summary: "removes stores, calls and other effects, with all that only they need",
    steps: &[Step::exact(remove)],
};

fn remove(f: &mut Function, chunk: &mut Chunk) {
    let (demand, masks) = (Demand::new(f), LaneMasks::new(f));
    let effects = chunk.select(removable(f).filter(|&inst| demand.has_effects(inst) && !masks.depend_on(f, inst)));
    remove_all(f, effects, Fill::Defined, Cascade::Yes);
}
