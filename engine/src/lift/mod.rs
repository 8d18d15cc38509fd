//! Writes LLVM IR that instruction selection is likely to turn back into a given machine function.
//!
//! Each instruction becomes the IR for its row in `isa`. The result is a guess, and need not mean what the
//! function means: it is compiled and checked as any IR is. What it must be is valid. An instruction without
//! an IR form is left out, and its results become parameters.

mod amdgpu;
mod arithmetic;
mod builder;
mod control;
mod convert;
mod instruction;
mod registers;
mod riscv;
mod style;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::mir::{FrameRef, Function};
use crate::target::Target;
use builder::Builder;
use style::Style;

/// The ways to write one function in IR.
#[derive(Default)]
pub(crate) struct Candidates {
    /// Distinct definitions, the most literal first. Of the module, they need only [`crate::generate::ir::PRELUDE`].
    pub definitions: Vec<String>,
    /// The opcodes that have no IR form.
    pub left_out: BTreeSet<&'static str>,
}

/// At most `limit` candidates. `name` gives the name of each by its position.
pub(crate) fn candidates(function: &Function, limit: usize, name: impl Fn(usize) -> String) -> Candidates {
    let (mut all, mut seen) = (Candidates::default(), BTreeSet::new());
    for style in Style::all().into_iter().filter(|_| function.entry().is_some()) {
        let mut lifter = Lifter::new(function, style);
        lifter.lift_blocks();
        all.left_out.append(&mut lifter.left_out);
        let rest = lifter.ir.finish();
        if seen.insert(rest.clone()) {
            all.definitions.push(format!("define void @{}{rest}", name(all.definitions.len())));
        }
        if all.definitions.len() >= limit {
            break;
        }
    }
    all
}

/// One function on its way to IR in one style.
struct Lifter<'a> {
    function: &'a Function,
    target: Target,
    style: Style,
    ir: Builder,
    flow: control::Flow,
    registers: registers::Registers,
    /// The address of each stack object.
    objects: FxHashMap<FrameRef, value::Value>,
    left_out: BTreeSet<&'static str>,
}

impl<'a> Lifter<'a> {
    fn new(function: &'a Function, style: Style) -> Lifter<'a> {
        let target = function.target();
        let mut ir = Builder::new(target);
        ir.is_strict = riscv::sets_rounding(function);
        let (flow, registers) = (control::Flow::new(function, &mut ir), registers::Registers::new(function));
        Lifter {
            function,
            target,
            style,
            ir,
            flow,
            registers,
            objects: FxHashMap::default(),
            left_out: BTreeSet::new(),
        }
    }
}
