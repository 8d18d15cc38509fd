//! The delta passes, one to a file.
//!
//! A pass is a list of steps. A step offers its sites to a [`Chunk`] in an order that depends on the
//! module alone, and changes those that the chunk takes.

mod block_attributes;
mod blocks;
mod bundles;
mod call_frames;
mod dead_code;
mod debug_info;
mod earlier_values;
mod edges;
mod effects;
mod forwarding;
mod functions;
mod immediates;
mod implicit_operands;
mod instruction_flags;
mod instructions;
mod ir;
mod ir_block_references;
mod ir_function_references;
mod ir_instruction_references;
mod live_ins;
mod memory_operands;
mod producers;
mod register_defs;
mod register_flags;
mod register_hints;
pub(super) mod register_masks;
mod register_uses;
mod registers;
pub(super) mod renumber;
mod yaml;

use std::ops::Range;

use super::chunk::Chunk;
use crate::mir::{Function, Module};

/// In the order in which they run: what shrinks a file most for the fewest tests comes first.
pub(crate) static DELTA_PASSES: [&DeltaPass; 30] = [
    &functions::PASS,
    &ir::PASS,
    &registers::PASS,
    &edges::PASS,
    &blocks::PASS,
    &dead_code::PASS,
    &effects::PASS,
    &implicit_operands::PASS,
    &producers::PASS,
    &forwarding::PASS,
    &call_frames::PASS,
    &bundles::PASS,
    &earlier_values::PASS,
    &instructions::PASS,
    &register_defs::PASS,
    &register_uses::PASS,
    &live_ins::PASS,
    &debug_info::PASS,
    &memory_operands::PASS,
    &ir_instruction_references::PASS,
    &ir_block_references::PASS,
    &ir_function_references::PASS,
    &instruction_flags::PASS,
    &register_flags::PASS,
    &register_hints::PASS,
    &register_masks::PASS,
    &immediates::PASS,
    &block_attributes::PASS,
    &yaml::PASS,
    &renumber::PASS,
];

#[derive(Debug)]
pub(crate) struct DeltaPass {
    pub name: &'static str,
    /// What it does, for a list of the passes.
    pub summary: &'static str,
    pub(super) steps: &'static [Step],
}

impl DeltaPass {
    pub fn named(name: &str) -> Option<&'static DeltaPass> {
        DELTA_PASSES.iter().copied().find(|pass| pass.name == name)
    }

    /// Whether its method is to make values undefined.
    pub fn undefines(&self) -> bool {
        [&instructions::PASS, &register_defs::PASS, &register_uses::PASS].iter().any(|pass| pass.name == self.name)
    }
}

#[derive(Debug)]
pub(super) struct Step {
    rewrite: Rewrite,
    /// Whether its candidates verify by construction. Otherwise it guesses, and the verifier decides.
    pub is_exact: bool,
}

#[derive(Debug)]
enum Rewrite {
    Module(fn(&mut Module, &mut Chunk)),
    EachFunction(fn(&mut Function, &mut Chunk)),
}

impl Step {
    const fn exact(rewrite: fn(&mut Function, &mut Chunk)) -> Step {
        Step { rewrite: Rewrite::EachFunction(rewrite), is_exact: true }
    }

    const fn guess(rewrite: fn(&mut Function, &mut Chunk)) -> Step {
        Step { rewrite: Rewrite::EachFunction(rewrite), is_exact: false }
    }

    const fn on_module(rewrite: fn(&mut Module, &mut Chunk)) -> Step {
        Step { rewrite: Rewrite::Module(rewrite), is_exact: false }
    }

    pub fn count_sites(&self, module: &Module) -> usize {
        let mut chunk = Chunk::new(0..0);
        self.run(module, &mut chunk);
        chunk.offered()
    }

    /// A copy of `module` with the sites in `chosen` changed.
    pub fn apply(&self, module: &Module, chosen: Range<usize>) -> Module {
        self.run(module, &mut Chunk::new(chosen))
    }

    fn run(&self, module: &Module, chunk: &mut Chunk) -> Module {
        let mut module = module.clone();
        match self.rewrite {
            Rewrite::Module(rewrite) => rewrite(&mut module, chunk),
            Rewrite::EachFunction(rewrite) => module.functions.iter_mut().for_each(|f| rewrite(f, chunk)),
        }
        module
    }
}
