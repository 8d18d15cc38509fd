//! Removes the register flags that are always safe to leave out.
//!
//! `dead` stays on physical registers, where instruction selection always writes it.

use super::{Chunk, DeltaPass, Step};
use crate::mir::{Function, RegFlags};

pub(super) static PASS: DeltaPass =
    DeltaPass { name: "register-flags", summary: "removes killed, dead and renamable", steps: &[Step::exact(remove)] };

fn remove(f: &mut Function, chunk: &mut Chunk) {
    for inst in f.all_insts().collect::<Vec<_>>() {
        for operand in f[inst].regs_mut() {
            let mut optional = RegFlags::KILL | RegFlags::RENAMABLE;
            optional.set(RegFlags::DEAD, operand.reg.virt().is_some());
            if operand.has(optional) && chunk.take() {
                operand.flags -= optional;
            }
        }
    }
}
