//! AMDGPU functions, for whole waves.
//!
//! A function is written statement by statement, in SSA form, from the values in scope. Branches
//! and loops are statements that open a scope. What nothing has read when its scope ends is
//! observed. The lowered form is then derived from that. `docs/generator-amdgpu.md` has the rules
//! that keep a function inside the contract, so that a difference is always the pass's fault.

mod accumulators;
mod aim;
mod branches;
mod calls;
mod catalog;
mod coalesce;
mod conditions;
mod config;
mod constants;
mod emit;
mod exec;
mod finish;
mod idioms;
mod join;
mod lanes;
mod loops;
mod lower;
mod masks;
mod memory;
mod names;
mod observe;
mod operation;
mod pressure;
mod region;
mod repeat;
mod shape;
mod shuffles;
mod sources;
mod stack;
mod statements;
mod tuples;
mod values;

use arbitrary::Unstructured;

use catalog::Catalog;
use config::{Config, Feature};
use names::Names;
pub(super) use shape::shape_of;
use values::Value;

use super::builder::Builder;
use super::scope::InScope;
use super::{Choose, Form, Recipe};
use crate::mir::Function;
use crate::target::{RegClass, Target};

/// The least and the most instructions after which no further statement starts.
const SIZES: (i64, i64) = (1, 28);

pub(super) fn function(recipe: &Recipe, u: &mut Unstructured) -> Function {
    let mut generator = Generator::new(recipe, u);
    generator.body();
    let (mut function, config) = (generator.builder.finish(), generator.config);
    if recipe.form == Form::Lowered {
        lower::lower(&mut function, config.edge, u);
    }
    finish::finish(&mut function, &config, u);
    function
}

pub(super) fn missing_names(target: Target) -> &'static [String] {
    &Names::of(target).missing
}

struct Generator<'u, 'data> {
    u: &'u mut Unstructured<'data>,
    config: Config,
    names: &'static Names,
    catalog: &'static Catalog,
    builder: Builder,
    values: InScope<Value>,
    region: region::Region,
    mask_class: RegClass,
    /// Whether SCC holds a value that may be read.
    scc_is_set: bool,
    /// Scalars from divergent loops, which only the function's end may observe.
    late_scalars: Vec<Value>,

    // Each of these is opaque outside the module that declares its type.
    narrowed: Option<exec::Narrowed>,
    chain: Option<idioms::Chain>,
    history: Vec<repeat::Computation>,
    addresses: memory::Addresses,
}

impl<'u, 'data> Generator<'u, 'data> {
    fn new(recipe: &Recipe, u: &'u mut Unstructured<'data>) -> Self {
        let names = Names::of(recipe.target);
        Generator {
            builder: Builder::new(recipe.target, u.between(SIZES.0, SIZES.1) as usize),
            config: Config::draw(recipe, u),
            // The narrower class saves a copy before each `V_CNDMASK`.
            mask_class: names.mask_classes[usize::from(!u.chance(30))],
            names,
            catalog: Catalog::of(recipe.target),
            values: InScope::new(),
            region: Default::default(),
            scc_is_set: false,
            late_scalars: Vec::new(),
            narrowed: None,
            chain: None,
            history: Vec::with_capacity(16),
            addresses: Default::default(),
            u,
        }
    }

    /// True `percent` times in 100 if the function has `feature`, else never.
    fn sometimes(&mut self, feature: Feature, percent: u32) -> bool {
        self.config.features.sometimes(feature, percent, self.u)
    }

    fn has(&self, feature: Feature) -> bool {
        self.config.features.has(feature)
    }
}

#[cfg(test)]
mod tests;
