//! How much of what llc's pipeline makes of generated functions can be compared with them.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use crate::generate::{Form, Recipe, Shape};
use crate::interp::{Equivalence, Settings, refines};
use crate::llvm::{Cancel, Cut, Llc, LlcLimits, LlcPasses, Outcome, Request, Stage};
use crate::testing;

#[test]
#[ignore = "needs llc-22"]
fn generated_functions_can_be_compared_at_the_end_of_the_pipeline() {
    let llc = Llc::open("llc-22".as_ref(), LlcLimits::default(), &Cancel::default()).unwrap();
    let (first, last) = (Stage::first("si-fix-sgpr-copies"), Stage::first("branch-relaxation"));
    let invocation = &LlcPasses::range(Cut::Before(first), Cut::After(last)).into();
    for cpu in ["gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100"] {
        let recipe =
            Recipe { target: testing::amdgpu(cpu, 22), pass: "", form: Form::Selected, shape: Shape::Pipeline };
        let functions: Vec<_> = (0..testing::count(60) as u64).map(|index| recipe.nth(0, index)).collect();
        let inputs: Vec<_> = functions.iter().collect();
        let (mut outputs, mut compared, mut others) = (0, 0, BTreeMap::<String, Vec<usize>>::new());
        let mut visit = |index: usize, outcome| {
            if let Outcome::Output(output) = outcome {
                let verdict = refines(&functions[index], &output, &Settings::default());
                outputs += 1;
                compared += usize::from(!matches!(verdict, Equivalence::Inconclusive(_)));
                match verdict {
                    Equivalence::Refines => {}
                    Equivalence::Differs(_) => others.entry("differs".into()).or_default().push(index),
                    Equivalence::Inconclusive(stop) => others.entry(stop.to_string()).or_default().push(index),
                }
            }
            ControlFlow::Continue(())
        };
        llc.run(Request { invocation, verify: false }, &inputs, &mut visit).unwrap();
        println!("{cpu}: {compared} of {outputs} outputs compared; {others:?}");
        assert!(outputs > 0 && compared * 100 >= outputs * 90);
    }
}
