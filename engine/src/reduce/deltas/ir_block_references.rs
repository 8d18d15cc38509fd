//! Detaches blocks from their IR blocks.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;
use crate::reduce::edit::carried;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "ir-block-references",
    summary: "removes the IR blocks that blocks are named after",
    steps: &[Step::exact(remove)],
};

pub(super) fn remove(f: &mut Function, chunk: &mut Chunk) {
    let is_reference = |attribute: &str| attribute.trim_start().starts_with("%ir-block.");
    for block in f.blocks().to_vec() {
        let attributes = f[block].attributes.map_or("", |text| &f[text]);
        if (f[block].name.is_some() || attributes.split(',').any(is_reference)) && chunk.take() {
            let rest = attributes.split(',').filter(|other| !is_reference(other)).collect::<Vec<_>>().join(",");
            f[block].attributes = (!rest.is_empty()).then(|| f.add_text(rest.trim_start()));
            f[block].name = None;
        }
    }
    // llc checks a name that a reference repeats.
    carried::rewrite(f, "%bb.", |number| number);
}
