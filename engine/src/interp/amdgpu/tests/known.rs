//! The miscompiles in `corpus/known/amdgpu`.

use crate::interp::{Equivalence, Settings, refines};
use crate::llvm::FileHints;
use crate::target::Target;
use crate::testing;

const SEEDS: u64 = 8;
const STATES: u32 = 64;

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn known_miscompiles_differ_on_just_the_releases_that_have_them() {
    let mut wrong = Vec::new();
    for path in testing::mir_files(&testing::repository("corpus/known/amdgpu")) {
        let text = std::fs::read_to_string(&path).unwrap();
        if !text.contains("# kind: miscompile") {
            continue;
        }
        let flags = FileHints::of(&text).flags;
        for llvm in [19, 22] {
            let name = format!("{} on {llvm}", path.file_stem().unwrap().display());
            let has_bug = text.lines().next().unwrap().contains(&llvm.to_string());
            let target = Target::from_spec(&flags.spec(llvm).unwrap()).unwrap();
            let pass = format!("-run-pass={}", flags.run_pass.as_ref().unwrap());
            let output = testing::llc(target, &[&pass], &text).unwrap();
            let (before, after) = (testing::parse(target, &text), testing::parse(target, &output));
            let states_needed = |seed| match refines(&before, &after, &Settings { seed, states: STATES, vlen: 0 }) {
                Equivalence::Differs(witness) => Some(witness.state + 1),
                Equivalence::Refines => None,
                Equivalence::Inconclusive(stop) => panic!("{name}: {stop}"),
            };
            let needed: Vec<_> = (0..SEEDS).map(states_needed).collect();
            println!("{name}: states needed {:?}", needed.iter().flatten().collect::<Vec<_>>());
            wrong.extend(needed.iter().any(|needed| needed.is_some() != has_bug).then_some(name));
        }
    }
    assert_eq!(wrong, [""; 0]);
}
