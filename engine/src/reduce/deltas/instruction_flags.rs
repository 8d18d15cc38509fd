//! Removes the flags before an opcode, one by one.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "instruction-flags",
    summary: "removes flags such as nsw and frame-setup",
    steps: &[Step::exact(remove)],
};

fn remove(f: &mut Function, chunk: &mut Chunk) {
    for (inst, flag) in chunk.select(f.all_insts().flat_map(|inst| f[inst].flags.iter().map(move |flag| (inst, flag))))
    {
        f[inst].flags -= flag;
    }
}
