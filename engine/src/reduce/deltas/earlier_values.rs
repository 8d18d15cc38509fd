//! Reuses values: all users of a result read the nearest or the first value that suits, and then single uses do.

use super::forwarding::substitute;
use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Inst, VReg};
use crate::reduce::edit::values::Values;
use crate::reduce::edit::{Cascade, Edit, Fill, is_in_bundle, removable, sources};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "earlier-values",
    summary: "replaces a value, or one use of it, by an earlier value",
    steps: &[
        Step::guess(|f, chunk| replace_values(f, chunk, nearest)),
        Step::guess(|f, chunk| replace_values(f, chunk, Values::earliest)),
        Step::guess(replace_uses),
    ],
};

fn nearest(values: &Values, f: &Function, old: VReg, inst: Inst) -> Option<VReg> {
    let is_defined = |&new: &VReg| values.producer(f, new).is_some_and(|inst| !sources::is_placeholder(f, inst));
    values.nearest(f, old, inst).find(is_defined)
}

fn replace_values(f: &mut Function, chunk: &mut Chunk, find: fn(&Values, &Function, VReg, Inst) -> Option<VReg>) {
    let values = Values::new(f);
    let site = |inst| {
        let result = values.results(f, inst).find(|&reg| values.is_used(reg))?;
        Some((inst, result, find(&values, f, result, inst)?))
    };
    let sites = chunk.select(removable(f).filter_map(site));
    substitute(f, sites);
}

fn replace_uses(f: &mut Function, chunk: &mut Chunk) {
    let values = Values::new(f);
    let site = |(inst, index): (Inst, usize)| {
        let old = f[inst].reg(index).filter(|operand| operand.is_use() && operand.reads())?.reg.virt()?;
        Some((inst, index, values.earliest(f, old, values.producer(f, old)?)?))
    };
    let users = f.all_insts().filter(|&inst| !is_in_bundle(f, inst) && !f.is_debug(inst));
    let sites =
        chunk.select(users.flat_map(|inst| (0..f[inst].operands.len()).map(move |i| (inst, i))).filter_map(site));
    if sites.is_empty() {
        return;
    }
    let mut edit = Edit::new(f, Fill::Defined, Cascade::Yes);
    for (inst, index, new) in sites {
        edit.f[inst].operands[index].reg_mut().into_iter().for_each(|operand| operand.reg = new.into());
        edit.extend(new);
    }
    edit.finish();
}
