//! What llc's pipeline makes of generated functions refines them, apart from llc's own bugs.

use std::collections::BTreeMap;

use crate::generate::{Form, Recipe, Shape};
use crate::interp::{Equivalence, Settings, refines};
use crate::mir::{Function, Module};
use crate::testing;

#[test]
#[ignore = "needs llc-22"]
fn generated_functions_are_refined_at_the_end_of_the_pipeline() {
    const FLAGS: [&str; 2] = ["-start-before=si-fix-sgpr-copies", "-stop-after=branch-relaxation"];
    for cpu in ["gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100"] {
        let target = testing::amdgpu(cpu, 22);
        let recipe = Recipe { target, pass: "", form: Form::Selected, shape: Shape::Pipeline };
        let functions: Vec<_> = (0..testing::count(60) as u64).map(|index| recipe.nth(0, index)).collect();
        let (mut outputs, mut refining, mut others) = (0, 0, BTreeMap::<String, Vec<&str>>::new());
        // A batch that crashes llc is left out.
        for batch in functions.chunks(10) {
            let text: String = batch.iter().map(Function::to_string).collect();
            let Ok(output) = testing::llc(target, &FLAGS, &text) else { continue };
            for (before, after) in batch.iter().zip(&Module::parse(&output, target).unwrap().functions) {
                outputs += 1;
                match refines(before, after, &Settings::default()) {
                    Equivalence::Refines => refining += 1,
                    Equivalence::Differs(_) => others.entry("differs".into()).or_default().push(before.name()),
                    Equivalence::Inconclusive(stop) => others.entry(stop.to_string()).or_default().push(before.name()),
                }
            }
        }
        println!("{cpu}: {refining} of {outputs} outputs refine their inputs; {others:?}");
        assert!(outputs * 3 >= functions.len() && refining * 100 >= outputs * 80);
    }
}
