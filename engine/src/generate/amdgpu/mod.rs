//! AMDGPU functions, for whole waves.
//!
//! A function is written statement by statement, in SSA form, from the values in scope. Branches
//! and loops are statements that open a scope. What nothing has read when its scope ends is
//! observed. The lowered form is then derived from that. `docs/generator-amdgpu.md` has the rules
//! that keep a function inside the contract, so that a difference is always the pass's fault.

mod accumulators;
mod branches;
mod builder;
mod calls;
mod catalog;
mod coalesce;
mod conditions;
mod config;
mod constants;
mod exec;
mod finish;
mod idioms;
mod join;
mod lanes;
mod loops;
mod lower;
mod machine;
mod masks;
mod memory;
mod observe;
mod operation;
mod pressure;
mod repeat;
mod shape;
mod shuffles;
mod sources;
mod stack;
mod statements;
mod tuples;
mod values;

use arbitrary::Unstructured;

use builder::Builder;
pub(super) use shape::shape_of;

use super::{Form, Recipe};
use crate::mir::Function;

pub(super) fn function(recipe: &Recipe, u: &mut Unstructured) -> Function {
    let mut builder = Builder::new(recipe, u);
    builder.body();
    let Builder { mut function, config, .. } = builder;
    if recipe.form == Form::Lowered {
        lower::lower(&mut function, config.edge, u);
    }
    finish::finish(&mut function, &config, u);
    function
}

#[cfg(test)]
mod tests;
