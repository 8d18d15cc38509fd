//! Functions of LLVM IR that have no undefined behaviour and no poison, for instruction selection and for
//! the passes that depend on what only IR can say.
//!
//! Each instruction is one line, and each value's name starts with its type, as in `%v2i16.7`. That is all
//! that [`smaller`] needs to know to shrink a function.

mod builder;
mod control;
mod expression;
mod frames;
mod idioms;
mod memory;
mod mutate;
mod shrink;
mod signature;
mod statement;
#[cfg(test)]
mod tests;
mod topics;
mod twins;
mod ty;
mod waves;

use std::ops::Range;

use arbitrary::Unstructured;
pub(crate) use mutate::mutate;
pub(crate) use shrink::smaller;
#[cfg(feature = "fuzzing")]
pub(crate) use shrink::undefined_name;

use super::Choose;
use crate::target::Target;
use builder::Builder;
use topics::Topic;
use ty::Ty;

/// What every module starts with. Its first line marks the module as generated.
pub(crate) const PRELUDE: &str = "source_filename = \"mirsmith\"\n\
    @near = external dso_local global [1024 x i64], align 16\n\
    @far = external global [1024 x i64], align 16\n\
    @own = external thread_local(initialexec) global [1024 x i64], align 16\n\
    @input = external dso_local global [64 x i64], align 16\n\
    declare i32 @callee(i32, i64, i32, i32, i64, i32, i32, i32, i32, i64)\n\
    declare i32 @small(i32)\n\
    declare void @borrows(ptr)\n";

/// The first release that takes intrinsics without declarations and without types in their names.
pub(crate) const FIRST_RELEASE: u32 = 19;

/// The functions `indices` of the campaign with `seed`.
pub(crate) fn module(target: Target, pass: &str, seed: u64, indices: Range<u64>) -> String {
    // The outliner needs functions that have much in common.
    let alike = if pass == "machine-outliner" { 4 } else { 1 };
    let nth = |index: u64| {
        let bytes = super::bytes(seed, index / alike);
        function(target, pass, &format!("f{index}"), (index % alike).into(), &mut Unstructured::new(&bytes))
    };
    indices.map(nth).fold(PRELUDE.to_owned(), |text, function| text + &function)
}

/// `pass` is the pass to aim at. Any name that it does not know gets the usual mix. Functions from the same
/// bytes with another `variation` differ in some constants.
pub(crate) fn function(target: Target, pass: &str, name: &str, variation: i128, u: &mut Unstructured) -> String {
    let mut builder = Builder::new(target, pass, u);
    builder.variation = variation;
    let parameters = builder.parameters();
    if builder.has(Topic::EarlyReturn) {
        builder.early_return();
    }
    for _ in 0..builder.u.between(1, 10) {
        builder.statement(0);
    }
    builder.last_return();
    let (attributes, convention) = (builder.attributes(), builder.convention.keyword());
    let result = builder.result.map_or("void".into(), |ty| ty.to_string());
    format!("define {convention}{result} @{name}({parameters}) nounwind{attributes} {{\nentry:\n{}}}\n", builder.text)
}
