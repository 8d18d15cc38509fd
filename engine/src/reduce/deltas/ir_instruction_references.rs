//! Removes the IR pointers of memory operands. Their offsets stay.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Pointer};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "ir-instruction-references",
    summary: "removes IR values from memory operands",
    steps: &[Step::exact(remove)],
};

pub(super) fn remove(f: &mut Function, chunk: &mut Chunk) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        for index in 0..f[inst].memory.len() {
            let Some(&Pointer { ref base, offset }) = f.pointer(&f[inst].memory[index]) else { continue };
            if base.is_ir() && chunk.take() {
                let sign = if offset < 0 { '-' } else { '+' };
                let rest = (offset != 0).then(|| format!("unknown-address {sign} {}", offset.unsigned_abs()));
                f[inst].memory[index].pointer = rest.map(|text| f.add_text(&text));
            }
        }
    }
}
