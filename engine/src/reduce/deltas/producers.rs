//! Replaces computed values by the simplest defined ones: copies of live-in registers.
//!
//! The first step takes along the producers that are left without a user; the second keeps them,
//! for failures that need a dead instruction.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;
use crate::reduce::edit::structure::LaneMasks;
use crate::reduce::edit::{Cascade, Demand, Fill, removable, remove_all, sources};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "producers",
    summary: "replaces an instruction's results by arguments of the function",
    steps: &[
        Step::exact(|f, chunk| replace(f, chunk, Cascade::Yes)),
        Step::exact(|f, chunk| replace(f, chunk, Cascade::No)),
    ],
};

fn replace(f: &mut Function, chunk: &mut Chunk, cascade: Cascade) {
    let (demand, masks) = (Demand::new(f), LaneMasks::new(f));
    let is_site = |&inst: &_| (cascade == Cascade::No || demand.is_used(inst)) && !masks.depend_on(f, inst);
    let producers = chunk.select(removable(f).skip(sources::leading(f).count()).filter(is_site));
    remove_all(f, producers, Fill::Defined, cascade);
}
