//! Not built yet.

use arbitrary::Unstructured;

use super::{Recipe, Shape};
use crate::mir::Function;

pub(super) fn function(recipe: &Recipe, _: &mut Unstructured) -> Function {
    Function::new(recipe.target, "f")
}

pub(super) fn shape_of(_: &Function) -> Shape {
    Shape::Pipeline
}
