//! Removes allocation hints.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;

pub(super) static PASS: DeltaPass =
    DeltaPass { name: "register-hints", summary: "removes preferred registers", steps: &[Step::exact(remove)] };

fn remove(f: &mut Function, chunk: &mut Chunk) {
    f.vregs().for_each(|reg| _ = f[reg].hint.take_if(|_| chunk.take()));
}
