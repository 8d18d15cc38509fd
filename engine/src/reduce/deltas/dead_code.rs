//! Removes instructions without users or effects, and the producers that only they needed.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;
use crate::reduce::edit::{Cascade, Demand, Fill, removable, remove_all};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "dead-code",
    summary: "removes instructions whose results nothing reads",
    steps: &[Step::exact(remove)],
};

fn remove(f: &mut Function, chunk: &mut Chunk) {
    let demand = Demand::new(f);
    let dead = chunk.select(removable(f).filter(|&inst| !demand.is_used(inst) && !demand.has_effects(inst)));
    remove_all(f, dead, Fill::Defined, Cascade::Yes);
}
