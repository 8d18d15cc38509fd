//! Removes call frames whose call is gone.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, Inst};
use crate::reduce::edit::{Cascade, Fill, adjusts_call_frame, remove_all};
use crate::target::{Arch, InstFlags};

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "call-frames",
    summary: "removes pairs of call frame instructions that hold no call",
    steps: &[Step::exact(remove)],
};

fn remove(f: &mut Function, chunk: &mut Chunk) {
    let opens = match f.target().arch() {
        Arch::Amdgpu => "ADJCALLSTACKUP",
        Arch::Riscv => "ADJCALLSTACKDOWN",
    };
    let mut pairs = Vec::new();
    for &block in f.blocks() {
        let is_relevant = |&inst: &Inst| adjusts_call_frame(f, inst) || f.desc(inst).is(InstFlags::CALL);
        let insts: Vec<_> = f.insts(block).filter(is_relevant).collect();
        let is_frame = |pair: &&[Inst]| f.opcode_name(pair[0]) == opens && adjusts_call_frame(f, pair[1]);
        pairs.extend(chunk.select(insts.windows(2).filter(is_frame)).concat());
    }
    remove_all(f, pairs, Fill::Defined, Cascade::No);
}
