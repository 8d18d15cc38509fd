//! Shortens chains: the users of an instruction read one of its inputs instead. Step N tries the
//! Nth input that suits.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Inst, VReg};
use crate::reduce::edit::values::Values;
use crate::reduce::edit::{Cascade, Edit, Fill, removable};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "forwarding",
    summary: "replaces an instruction's result by one of its inputs",
    steps: &[
        Step::guess(|f, chunk| forward(f, chunk, 0)),
        Step::guess(|f, chunk| forward(f, chunk, 1)),
        Step::guess(|f, chunk| forward(f, chunk, 2)),
    ],
};

fn forward(f: &mut Function, chunk: &mut Chunk, nth: usize) {
    let values = Values::new(f);
    let site = |inst: Inst| {
        let result = values.results(f, inst).find(|&reg| values.is_used(reg))?;
        // The last inputs are the data; a passthru or a tied input comes first.
        let mut inputs: Vec<_> = f[inst].uses().filter(|input| input.reads()).filter_map(|i| i.reg.virt()).collect();
        inputs.dedup();
        let input = inputs.into_iter().rev().filter(|&input| values.suits(f, result, input, inst)).nth(nth)?;
        Some((inst, result, input))
    };
    let sites = chunk.select(removable(f).filter_map(site));
    substitute(f, sites);
}

/// Removes each instruction, and makes the users of its result read the other register.
pub(super) fn substitute(f: &mut Function, sites: Vec<(Inst, VReg, VReg)>) {
    if sites.is_empty() {
        return;
    }
    let mut edit = Edit::new(f, Fill::Defined, Cascade::Yes);
    for (inst, result, new) in sites {
        if edit.replace(result, new) {
            edit.remove(inst);
        }
    }
    edit.finish();
}
