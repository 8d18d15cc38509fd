//! Removes what follows `::`, whole or in parts.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, MemFlags};
use crate::target::InstFlags;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "memory-operands",
    summary: "removes memory operands, or their metadata, flags, pointers and alignments",
    steps: &[Step::guess(remove), Step::exact(remove_metadata), Step::guess(remove_details)],
};

fn remove(f: &mut Function, chunk: &mut Chunk) {
    // A generic access has no other size.
    let is_optional = |&inst: &_| !f.desc(inst).is(InstFlags::GENERIC) && !f[inst].memory.is_empty();
    chunk.select(f.all_insts().filter(is_optional)).into_iter().for_each(|inst| f[inst].memory.clear());
}

pub(super) fn remove_metadata(f: &mut Function, chunk: &mut Chunk) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        f[inst].memory.iter_mut().for_each(|memory| _ = memory.metadata.take_if(|_| chunk.take()));
    }
}

fn remove_details(f: &mut Function, chunk: &mut Chunk) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        let is_generic = f.desc(inst).is(InstFlags::GENERIC);
        for memory in &mut f[inst].memory {
            for flag in chunk.select((memory.flags - MemFlags::LOAD - MemFlags::STORE).iter()) {
                memory.flags -= flag;
            }
            memory.target_flags.take_if(|_| chunk.take());
            memory.atomic.take_if(|_| !is_generic && chunk.take());
            memory.pointer.take_if(|_| chunk.take());
            if memory.align.or(memory.base_align).is_some() && chunk.take() {
                (memory.align, memory.base_align) = (None, None);
            }
        }
    }
}
