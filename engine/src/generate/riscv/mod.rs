//! RISC-V functions in SSA form, as instruction selection leaves them.
//!
//! A function is a list of statements, most of which store a value. Values are made on demand:
//! a consumer states what it [wants](value::Want), and gets a value that is in scope or a new one,
//! whose operands are wanted in turn. That gives the short single-use chains that peepholes match.
//! Branches, loops and calls are producers like any other, so they fall in the middle of chains.
//! `docs/generator-riscv.md` lists the features and what a function expects of its caller.
//!
//! Recursion is bounded by constants: each level spends [`Want::depth`](value::Want::depth), a node
//! of an idiom, or one of the few levels to which regions nest.

mod aim;
mod branches;
mod builder;
mod calls;
mod catalogue;
mod config;
mod expression;
mod finish;
mod glue;
mod idioms;
mod loops;
mod memory;
mod names;
mod numbers;
mod operation;
mod pool;
mod shape;
mod statement;
#[cfg(test)]
mod tests;
mod value;
mod vector;

use arbitrary::Unstructured;

use builder::{Builder, Draft};
use catalogue::Catalogue;
use config::{Config, Feature};
use memory::Frame;
use names::Names;
pub(super) use shape::shape_of;
use value::{Avl, Value};

use super::{Choose, Recipe};
use crate::isa::riscv::{Lmul, Sew, VType};
use crate::mir::{Function, VReg};

/// How many levels of producers a statement of the function's body may have.
const DEPTH: u8 = 4;
/// How many instructions beyond its size a function may spend on finishing what it began.
const SLACK: usize = 100;

pub(super) fn function(recipe: &Recipe, u: &mut Unstructured) -> Function {
    let mut generator = Generator::new(recipe, u);
    generator.body();
    generator.finish()
}

struct Generator<'u, 'data> {
    u: &'u mut Unstructured<'data>,
    config: Config,
    names: &'static Names,
    catalogue: &'static Catalogue,
    builder: Builder,
    frame: Frame,

    /// The type, length and policy that most vector instructions have.
    vtype: VType,
    avl: Avl,
    policy: i64,
    /// Whether casts go from fractional groups to larger ones, or the other way. One of each in a
    /// row would show elements beyond a fractional type, which nothing promises to keep.
    casts_widen: bool,

    /// What dominates the current point: values, registers fit for an AVL, and instructions to repeat.
    values: Vec<Value>,
    lengths: Vec<VReg>,
    made: Vec<(Draft, Value)>,
    /// The pointers to the output and the input, as the enclosing loops have advanced them.
    bases: [VReg; 2],
    /// The registers that have received `$x10` to `$x17` so far.
    arguments: [Option<VReg>; 8],
    /// How many regions, and how many loops, enclose the current point.
    nesting: u8,
    loops: u8,
}

/// How much was in scope at some point.
#[derive(Clone, Copy)]
struct Scope {
    values: usize,
    lengths: usize,
    made: usize,
}

impl<'u, 'data> Generator<'u, 'data> {
    fn new(recipe: &Recipe, u: &'u mut Unstructured<'data>) -> Self {
        let (names, catalogue) = (Names::of(recipe.target), Catalogue::of(recipe.target));
        let mut config = Config::draw(recipe, u);
        if config[Feature::Vectors] == 0 || catalogue.vtypes.is_empty() {
            config.remove_vectors();
        }
        if catalogue.floats.is_empty() {
            config.remove_floats();
        }
        let mut builder = Builder::new(recipe.target, names);
        let bases = [0, 1].map(|index| builder.argument(names.arguments[index], names.gpr));
        Generator {
            config,
            names,
            catalogue,
            builder,
            frame: Frame::default(),
            vtype: VType { sew: Sew::E32, lmul: Lmul::M1 },
            avl: Avl::Max,
            policy: u.below(4) as i64,
            casts_widen: u.chance(50),
            values: Vec::with_capacity(32),
            lengths: Vec::new(),
            made: Vec::new(),
            bases,
            arguments: [None; 8],
            nesting: 0,
            loops: 0,
            u,
        }
    }

    fn body(&mut self) {
        if self.has(Feature::Guard) {
            self.guard();
        }
        if self.config[Feature::Vectors] > 0 {
            self.vtype = self.any_vtype();
            self.avl = self.new_length(self.vtype);
        }
        while self.has_room() {
            self.statement(DEPTH);
        }
        self.observe_rest();
        self.leave();
    }

    /// Whether to apply a twist this time.
    fn has(&mut self, feature: Feature) -> bool {
        let rate = self.config[feature];
        rate > 0 && self.u.chance(rate)
    }

    fn has_room(&self) -> bool {
        self.builder.len() < self.config.size && !self.u.is_empty()
    }

    /// Whether even idioms and regions that are under way must be cut short.
    fn is_overfull(&self) -> bool {
        self.builder.len() >= self.config.size + SLACK
    }

    fn scope(&self) -> Scope {
        Scope { values: self.values.len(), lengths: self.lengths.len(), made: self.made.len() }
    }

    /// Forgets what was made since `scope`, because it does not dominate what follows.
    fn restore(&mut self, scope: Scope) {
        self.values.truncate(scope.values);
        self.lengths.truncate(scope.lengths);
        self.made.truncate(scope.made);
    }
}

/// One of the `items` that pass `test`.
fn pick_where<T: Copy>(u: &mut Unstructured, items: &[T], test: impl Fn(&T) -> bool) -> Option<T> {
    let mut passing = items.iter().filter(|item| test(item));
    let count = passing.clone().count();
    passing.nth(u.below(count)).copied()
}
