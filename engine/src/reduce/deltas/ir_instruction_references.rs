//! Removes the IR pointers of memory operands. Their offsets stay.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "ir-instruction-references",
    summary: "removes IR values from memory operands",
    steps: &[Step::exact(remove)],
};

pub(super) fn remove(f: &mut Function, chunk: &mut Chunk) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        for index in 0..f[inst].memory.len() {
            let pointer = f[inst].memory[index].pointer.map_or("", |text| &f[text]);
            if ["%ir.", "@", "`"].iter().any(|start| pointer.starts_with(start)) && chunk.take() {
                let offset = offset(pointer).map(|offset| format!("unknown-address{offset}"));
                f[inst].memory[index].pointer = offset.map(|text| f.add_text(&text));
            }
        }
    }
}

/// The ` + 8` that ends `pointer`.
fn offset(pointer: &str) -> Option<&str> {
    let before_number = pointer.trim_end_matches(|c: char| c.is_ascii_digit());
    let base = before_number.strip_suffix(" + ").or_else(|| before_number.strip_suffix(" - "))?;
    Some(&pointer[base.len()..])
}
