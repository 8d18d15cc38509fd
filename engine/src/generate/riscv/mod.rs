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
mod calls;
mod catalog;
mod config;
mod emit;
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

use catalog::Catalog;
use config::Feature;
use emit::Draft;
use memory::Frame;
use names::Names;
pub(super) use shape::shape_of;
use value::{Avl, Value};

use super::builder::Builder;
use super::features::Features;
use super::scope::{InScope, Mark};
use super::{Choose, Recipe};
use crate::isa::riscv::{Lmul, Sew, VType};
use crate::mir::{Function, VReg};
use crate::target::Target;

/// How many levels of producers a statement of the function's body may have.
const DEPTH: u8 = 4;
/// How many instructions beyond its size a function may spend on finishing what it began.
const SLACK: i64 = 100;

pub(super) fn function(recipe: &Recipe, u: &mut Unstructured) -> Function {
    let mut generator = Generator::new(recipe, u);
    generator.body();
    generator.finish()
}

pub(super) fn missing_names(target: Target) -> &'static [String] {
    &Names::of(target).missing
}

struct Generator<'u, 'data> {
    u: &'u mut Unstructured<'data>,
    features: Features<Feature>,
    names: &'static Names,
    catalog: &'static Catalog,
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
    values: InScope<Value>,
    lengths: InScope<VReg>,
    made: InScope<(Draft, Value)>,
    /// The pointers to the output and the input, as the enclosing loops have advanced them.
    bases: [VReg; 2],
    /// How many regions, and how many loops, enclose the current point.
    nesting: u8,
    loops: u8,
}

/// How much was in scope at some point.
#[derive(Clone, Copy)]
struct Scope {
    values: Mark,
    lengths: Mark,
    made: Mark,
}

impl<'u, 'data> Generator<'u, 'data> {
    fn new(recipe: &Recipe, u: &'u mut Unstructured<'data>) -> Self {
        let (names, catalog) = (Names::of(recipe.target), Catalog::of(recipe.target));
        let mut builder = Builder::new(recipe.target, 6 + u.below(28));
        let features = config::draw(recipe, catalog, u);
        let bases = [0, 1].map(|index| builder.argument(names.arguments[index], names.gpr));
        Generator {
            features,
            names,
            catalog,
            builder,
            frame: Frame::default(),
            vtype: VType { sew: Sew::E32, lmul: Lmul::M1 },
            avl: Avl::Max,
            policy: u.below(4) as i64,
            casts_widen: u.chance(50),
            values: InScope::new(),
            lengths: InScope::new(),
            made: InScope::new(),
            bases,
            nesting: 0,
            loops: 0,
            u,
        }
    }

    fn body(&mut self) {
        if self.applies(Feature::Guard) {
            self.guard();
        }
        if self.features.has(Feature::Vectors) {
            self.vtype = self.any_vtype();
            self.avl = self.new_length(self.vtype);
        }
        while self.has_room() {
            self.statement(DEPTH);
        }
        self.observe_rest();
        self.leave();
    }

    /// Whether to apply `feature`, whose rate is a percentage, this time.
    fn applies(&mut self, feature: Feature) -> bool {
        self.features.sometimes(feature, self.features.rate(feature), self.u)
    }

    fn has_room(&self) -> bool {
        self.builder.room() > 0 && !self.u.is_empty()
    }

    /// Whether even idioms and regions that are under way must be cut short.
    fn is_overfull(&self) -> bool {
        self.builder.room() <= -SLACK
    }

    fn scope(&self) -> Scope {
        Scope { values: self.values.mark(), lengths: self.lengths.mark(), made: self.made.mark() }
    }

    /// Forgets what was made since `scope`, because it does not dominate what follows.
    fn restore(&mut self, scope: Scope) {
        self.values.forget_since(scope.values);
        self.lengths.forget_since(scope.lengths);
        self.made.forget_since(scope.made);
    }
}
