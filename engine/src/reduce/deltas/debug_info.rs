//! Removes debug instructions, and what follows the operands of others.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;
use crate::reduce::edit::is_in_bundle;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "debug-info",
    summary: "removes debug instructions, and the locations, symbols and metadata that follow operands",
    steps: &[Step::exact(remove)],
};

pub(super) fn remove(f: &mut Function, chunk: &mut Chunk) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        if !f.is_debug(inst) {
            f[inst].trailer.take_if(|_| chunk.take());
        } else if !is_in_bundle(f, inst) && chunk.take() {
            f.remove(inst);
        }
    }
}
