//! Small mutations of a real function.
//!
//! A test of a pass holds the idiom that the pass looks for, and bugs live one step away from it.
//! A mutation takes that step. It need not keep the function's meaning, only its being well formed.
//!
//! Mutations change only [plain](site::is_plain) instructions, so that they break no contract that the
//! verifier cannot see. What it can see, such as a full constant bus, is left to it: a seed is
//! arbitrary code, and a mutation that turns out to break a rule is taken back.

mod constants;
mod flags;
mod generic;
mod insert;
mod mirror;
mod motion;
mod observe;
mod operands;
mod sibling;
mod site;
mod supply;

use arbitrary::Unstructured;

use super::{Choose, Shape, shape_of};
use crate::mir::{Function, Inst};
use crate::verify::{Rules, disconnected_registers, verify};

/// Changes the function at or around a plain instruction, or finds nothing to change there.
type Mutation = fn(&mut Function, Inst, &mut Unstructured) -> Option<()>;

const MUTATIONS: [(u32, Mutation); 15] = [
    (5, operands::replace),
    (2, operands::swap),
    (2, operands::repeat),
    (1, operands::subregister),
    (5, constants::change),
    (4, sibling::opcode),
    (9, generic::change),
    (3, insert::another_use),
    (2, insert::redefinition),
    (2, insert::copy),
    (2, insert::in_between),
    (2, motion::split_block),
    (2, motion::move_instruction),
    (2, flags::instruction),
    (1, flags::liveness),
];

/// How many mutations are tried for each one wanted.
const ATTEMPTS: usize = 12;

/// `seed` with one to three mutations, where it has a place for any, with its missing sources supplied,
/// and with its unused results observed.
///
/// The result breaks no more of the verifier's rules than `seed`, and keeps to `shape` if `seed` does.
pub(crate) fn mutate(seed: &Function, u: &mut Unstructured, shape: Shape) -> Function {
    let mut mutant = Mutant::new(seed, shape);
    mutant.attempt(supply::missing_sources);
    for _ in 0..u.between(1, 3) {
        let sites: Vec<_> = site::plain_instructions(&mutant.function);
        for _ in 0..if sites.is_empty() { 0 } else { ATTEMPTS } {
            let (mutation, inst) = (u.weighted(&MUTATIONS), u.pick(&sites));
            if mutant.attempt(|function| mutation?(function, inst, u)) {
                break;
            }
        }
    }
    mutant.attempt(observe::unused_results);
    mutant.function
}

/// `function` with a few of its generic opcodes, predicates and constants changed. That reaches what the passes on
/// IR would have folded.
pub(crate) fn vary_generic(function: &Function, u: &mut Unstructured) -> Function {
    let (mut mutant, sites) = (Mutant::new(function, Shape::Pipeline), site::plain_instructions(function));
    for _ in 0..sites.len().div_ceil(8) {
        let inst = u.pick(&sites);
        mutant.attempt(|function| generic::change(function, inst, u));
    }
    mutant.function
}

/// `function`, which is in SSA form, with mirror images of its commutable instructions.
pub(crate) fn with_mirrors(function: &Function, u: &mut Unstructured) -> Function {
    let mut mutant = Mutant::new(function, Shape::Pipeline);
    mutant.attempt(|function| mirror::commutable(function, u));
    mutant.function
}

/// Adds a use to each result that nothing reads, and a return if the last block has none.
///
/// The function is left as it is if that would break a rule of the verifier.
pub(crate) fn observe_unused_results(function: &mut Function) {
    let mut mutant = Mutant::new(function, Shape::Edge);
    if mutant.attempt(observe::unused_results) {
        *function = mutant.function;
    }
}

struct Mutant {
    function: Function,
    /// The most that the function may have of each.
    flaws: [usize; 3],
    shape: Shape,
}

impl Mutant {
    fn new(seed: &Function, shape: Shape) -> Mutant {
        let mut function = seed.clone();
        // It names instructions by their position.
        function.header.remove("callSites");
        Mutant { flaws: flaws(seed), shape: shape.max(shape_of(seed)), function }
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Function) -> Option<()>) -> bool {
        let mut changed = self.function.clone();
        let is_kept = change(&mut changed).is_some()
            && flaws(&changed).iter().zip(self.flaws).all(|(&now, before)| now <= before)
            && shape_of(&changed) <= self.shape;
        if is_kept {
            self.function = changed;
        }
        is_kept
    }
}

fn flaws(function: &Function) -> [usize; 3] {
    let strict = verify(function, Rules::Strict).len();
    let llvm = if strict == 0 { 0 } else { verify(function, Rules::Llvm).len() };
    [strict, llvm, disconnected_registers(function).len()]
}

#[cfg(test)]
mod tests;
