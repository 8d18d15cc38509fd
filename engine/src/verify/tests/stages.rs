//! The strict rules hold all along llc's pipelines.

use std::collections::BTreeSet;

use super::{generated, through_llc};
use crate::generate::Form;
use crate::mir::Module;
use crate::target::Target;
use crate::testing;
use crate::verify::{Rules, disconnected_registers, verify};

/// The passes to stop after, and whether each keeps live intervals.
const RISCV_STAGES: [(&str, bool); 9] = [
    ("riscv-vector-peephole", false),
    ("peephole-opt", false),
    ("twoaddressinstruction", false),
    ("machine-scheduler", true),
    ("riscv-insert-vsetvli", false),
    ("machine-cp", false),
    ("prologepilog", false),
    ("block-placement", false),
    ("unpack-mi-bundles", false),
];
const AMDGPU_STAGES: [(&str, bool); 10] = [
    ("si-i1-copies", false),
    ("si-peephole-sdwa", false),
    ("si-lower-control-flow", false),
    ("twoaddressinstruction", false),
    ("machine-scheduler", true),
    ("si-lower-sgpr-spills", false),
    ("prologepilog", false),
    ("postmisched", false),
    ("si-insert-waitcnts", false),
    ("branch-relaxation", false),
];

fn strict_rules_hold(target: Target, form: Form, start: &str, stages: &[(&str, bool)]) {
    let functions: Vec<_> = (0..testing::count(12)).map(|index| generated(target, form, index)).collect();
    let (mut checked, mut failures, mut refused) = (0, Vec::new(), BTreeSet::new());
    for &(pass, keeps_intervals) in stages {
        let (outputs, refusals) =
            through_llc(&functions, &[start, &format!("-stop-after={pass}"), "-verify-machineinstrs"]);
        refusals.iter().for_each(|(index, reason)| println!("llc fails on f{index} by {pass}: {reason}"));
        assert!(refusals.len() * 2 < functions.len(), "{pass}: {refusals:?}");
        refused.extend(refusals.iter().map(|(index, _)| format!("f{index}")));
        for function in outputs.iter().flat_map(|text| Module::parse(text, target).unwrap().functions) {
            checked += 1;
            let mut faults: Vec<_> = verify(&function, Rules::Strict).iter().map(|v| v.describe(&function)).collect();
            if keeps_intervals && !disconnected_registers(&function).is_empty() {
                faults.push("disconnected".into());
            }
            failures.extend(faults.into_iter().map(|fault| (function.name.clone(), pass, fault)));
        }
    }
    println!("{checked} functions checked for {target:?}");
    // A function that llc itself stops at shows a bug of LLVM's, which the strict rules may see some stages sooner.
    failures.retain(|(name, ..)| !refused.contains(name));
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
#[ignore = "needs llc-22"]
fn strict_rules_hold_along_the_riscv_pipeline() {
    strict_rules_hold(testing::riscv(22), Form::Ssa, "-start-after=finalize-isel", &RISCV_STAGES);
}

#[test]
#[ignore = "needs llc-22"]
fn strict_rules_hold_along_the_amdgpu_pipeline() {
    for cpu in ["gfx900", "gfx90a", "gfx1030"] {
        strict_rules_hold(testing::amdgpu(cpu, 22), Form::Selected, "-start-before=si-fix-sgpr-copies", &AMDGPU_STAGES);
    }
}
