//! Dissolves bundles, so that other passes can reach their members.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, RegFlags};
use crate::reduce::edit::{Cascade, Edit, Fill, bundle, is_in_bundle};
use crate::target::Generic;

pub(super) static PASS: DeltaPass =
    DeltaPass { name: "bundles", summary: "turns bundles into plain instructions", steps: &[Step::guess(unbundle)] };

fn unbundle(f: &mut Function, chunk: &mut Chunk) {
    let heads = chunk.select(f.all_insts().filter(|&inst| !f[inst].bundled && is_in_bundle(f, inst)));
    if heads.is_empty() {
        return;
    }
    let mut edit = Edit::new(f, Fill::Defined, Cascade::No);
    for head in heads {
        for inst in bundle(edit.f, head).collect::<Vec<_>>() {
            edit.f[inst].bundled = false;
            // The members read at the same time, so any of them may have been marked as the last reader.
            edit.f[inst].regs_mut().for_each(|operand| operand.flags -= RegFlags::INTERNAL | RegFlags::KILL);
        }
        if edit.f.generic(head) == Some(Generic::Bundle) {
            edit.remove(head);
        }
    }
    edit.finish();
}
