//! Removes what a block says about itself.

use super::{Chunk, DeltaPass, Step};
use crate::mir::Function;

pub(super) static PASS: DeltaPass = DeltaPass {
    name: "block-attributes",
    summary: "removes branch probabilities, successor lists that can be inferred, and attributes of blocks",
    steps: &[Step::exact(remove_probabilities), Step::guess(remove_attributes)],
};

fn remove_probabilities(f: &mut Function, chunk: &mut Chunk) {
    for block in f.blocks().to_vec() {
        let inferred = f.inferred_successors(block);
        let is_inferable =
            inferred.len() == f.successors(block).len() && f.successors(block).all(|to| inferred.contains(&to));
        let is_weighted = f[block].successors.iter().any(|successor| successor.probability.is_some());
        if (is_weighted || (is_inferable && f[block].successors_written)) && chunk.take() {
            f[block].successors_written = false;
            f[block].successors.iter_mut().for_each(|successor| successor.probability = None);
            if is_inferable {
                f.infer_successors(block);
            }
        }
    }
}

fn remove_attributes(f: &mut Function, chunk: &mut Chunk) {
    for block in f.blocks().to_vec() {
        f[block].attributes.take_if(|_| chunk.take());
    }
}
