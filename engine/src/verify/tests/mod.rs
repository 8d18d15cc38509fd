//! The verifier against small cases, LLVM's tests, and llc's own verdicts.

mod agreement;
mod damage;
mod llvm_tests;
mod rules;
mod stages;

use crate::generate::{Form, Recipe, Shape};
use crate::mir::Function;
use crate::mir::text::print_function_as;
use crate::target::Target;

/// Generated function `index`, for no pass in particular.
fn generated(target: Target, form: Form, index: usize) -> Function {
    Recipe { target, pass: "", form, shape: Shape::Pipeline }.nth(1, index as u64)
}

/// What llc prints for `functions`, and its complaint about each that it refuses.
///
/// One refusal ends a process, so a refused batch is halved.
fn through_llc(functions: &[Function], flags: &[&str]) -> (Vec<String>, Vec<(usize, String)>) {
    let (mut outputs, mut refusals) = (Vec::new(), Vec::new());
    let mut batches = vec![0..functions.len(); usize::from(!functions.is_empty())];
    while let Some(batch) = batches.pop() {
        let mut text = String::new();
        batch.clone().for_each(|index| print_function_as(&functions[index], &format!("f{index}"), &mut text));
        match crate::testing::llc(functions[0].target(), flags, &text) {
            Ok(output) => outputs.push(output),
            Err(error) if batch.len() == 1 => {
                let reason = error
                    .lines()
                    .find_map(|line| line.split_once("*** Bad machine code:").or(line.split_once("error:")));
                let reason = reason.map_or("crash", |reason| reason.1.rsplit(".mir:").next().unwrap_or_default());
                refusals.push((batch.start, reason.trim_matches(|c: char| !c.is_ascii_alphabetic()).to_owned()));
            }
            Err(_) => {
                let middle = batch.start + batch.len() / 2;
                batches.extend([middle..batch.end, batch.start..middle]);
            }
        }
    }
    (outputs, refusals)
}
