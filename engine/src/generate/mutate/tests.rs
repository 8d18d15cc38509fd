use arbitrary::Unstructured;

use super::{MUTATIONS, Mutant, mutate, observe, site, supply};
use crate::generate::{Shape, bytes};
use crate::llvm::FileHints;
use crate::mir::{Function, Module};
use crate::target::{DEFAULT_LLVM, Target};
use crate::testing;
use crate::verify::{Rules, verify};

fn mutant(seed: &Function, index: usize) -> Function {
    let shape = if index.is_multiple_of(2) { Shape::Pipeline } else { Shape::Edge };
    mutate(seed, &mut Unstructured::new(&bytes(1, index as u64)), shape)
}

/// The files of `corpus/known`, each in its own dialect.
fn known_bugs() -> Vec<(Target, Module)> {
    let read = |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let hints = FileHints::of(&text);
        let target = Target::from_spec(&hints.flags.spec(hints.llvm.unwrap_or(DEFAULT_LLVM)).unwrap()).unwrap();
        (target, Module::parse(&text, target).unwrap())
    };
    testing::mir_files(&testing::repository("corpus/known")).into_iter().map(read).collect()
}

#[test]
fn mutants_of_known_bugs_verify_and_differ() {
    let (mut total, mut mutated) = (0, 0);
    for seed in known_bugs().iter().flat_map(|file| file.1.functions()) {
        let mut observed = Mutant::new(seed, Shape::Edge);
        observed.attempt(observe::unused_results);
        let rules = if verify(seed, Rules::Strict).is_empty() { Rules::Strict } else { Rules::Llvm };
        for _ in 0..testing::count(8) {
            let text = mutant(seed, total).to_string();
            assert_eq!(verify(&testing::parse(seed.target(), &text), rules), [], "{text}");
            total += 1;
            mutated += usize::from(text != observed.function.to_string());
        }
    }
    println!("{mutated} of {total} mutants differ from their seed");
    assert!(mutated * 100 >= total * 95);
}

#[test]
fn every_mutation_applies_to_some_known_bug_and_changes_it() {
    let files = known_bugs();
    for (number, (_, mutation)) in MUTATIONS.iter().enumerate() {
        let changes = |seed: &Function| {
            site::plain_instructions(seed).into_iter().zip(0..).any(|(inst, index)| {
                let mut mutant = Mutant::new(seed, Shape::Edge);
                mutant.attempt(|function| mutation(function, inst, &mut Unstructured::new(&bytes(2, index))))
                    && mutant.function.to_string() != seed.to_string()
            })
        };
        assert!(files.iter().flat_map(|file| file.1.functions()).any(changes), "mutation {number}");
    }
}

#[test]
fn unused_results_become_observed() {
    let seeds = [
        (testing::riscv(22), "liveins: $x10\n%0:gpr = COPY $x10\n%1:gpr = ADDI %0, 1\ndead %2:gpr = ADDI %0, 2"),
        (testing::riscv(22), "liveins: $x10\n$x11 = ADDI $x10, 1\n$x12 = ADDI $x11, 1\nPseudoRET"),
        (testing::amdgpu("gfx900", 22), "%0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n%1:sreg_32 = S_MOV_B32 2"),
    ];
    let observed = seeds.map(|(target, body)| {
        let mut function = testing::function(target, body);
        observe::unused_results(&mut function);
        function.to_string()
    });
    testing::snapshot("mutate", "observed", &observed.concat());
}

#[test]
fn missing_sources_become_arguments() {
    let body = "%0:vrnov0 = PseudoVADD_VX_M1_MASK $noreg, $noreg, $noreg, $noreg, 4, 5, 0";
    let mut function = testing::function(testing::riscv(22), body);
    supply::missing_sources(&mut function).unwrap();
    assert_eq!(verify(&function, Rules::Strict), []);
    testing::snapshot("mutate", "supplied", &function.to_string());
}

/// Mutates every function of each file that verifies, and gives llc one file at a time.
fn llc_accepts_mutants(files: impl Iterator<Item = (Target, Module)>, rounds: usize) {
    let (mut total, mut changed, mut refusals) = (0, 0, Vec::new());
    for (target, module) in files {
        if module.functions().iter().any(|function| !verify(function, Rules::Llvm).is_empty()) {
            continue;
        }
        let llc = |module: &Module| testing::llc(target, &["-run-pass=none"], &module.to_string());
        for round in 0..rounds {
            let mut mutants = module.clone();
            for (index, function) in mutants.functions_mut().iter_mut().enumerate() {
                *function = mutant(function, total + round + index);
                assert_eq!(verify(function, Rules::Llvm), [], "{function}");
            }
            match llc(&mutants) {
                Err(_) if llc(&module).is_err() => break,
                Err(error) => {
                    let reason = error.lines().skip_while(|line| !line.contains("error") && !line.contains("***"));
                    refusals.push(reason.take(4).collect::<Vec<_>>().join("\n"));
                }
                Ok(_) => {}
            }
            let pairs = module.functions().iter().zip(mutants.functions());
            changed += pairs.filter(|(seed, mutant)| seed.to_string() != mutant.to_string()).count();
            total += module.functions().len();
        }
    }
    let refused = refusals.len();
    println!("{}\n{total} mutants, {changed} changed, {refused} files of them refused by llc", refusals.join("\n\n"));
    assert!(total > 0 && refused * 100 <= total);
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn llc_accepts_mutants_of_llvm_tests() {
    let tests: Vec<_> = testing::llvm_tests("CodeGen").collect();
    let sample = tests.iter().step_by(tests.len().div_ceil(testing::count(60)));
    llc_accepts_mutants(sample.filter_map(|test| Some((test.target, Module::parse(&test.text, test.target).ok()?))), 1);
}

#[test]
#[ignore = "needs llc-22 and llc-19"]
fn llc_accepts_mutants_of_known_bugs() {
    let files = known_bugs();
    let rounds = testing::count(1).div_ceil(files.len());
    llc_accepts_mutants(files.into_iter(), rounds);
}

#[test]
fn a_mirror_exchanges_sources_and_is_observed_even_across_lanes() {
    let seed = testing::function(
        testing::amdgpu("gfx900", 22),
        "  liveins: $vgpr0, $vgpr1
  %0:vgpr_32 = COPY $vgpr0
  %1:vgpr_32 = COPY $vgpr1
  %2:vgpr_32 = V_ADD_U32_dpp %0, %0, %1, 177, 15, 15, 1, implicit $exec
  S_ENDPGM 0, implicit %2",
    );
    let mirrored = |index| super::with_mirrors(&seed, &mut Unstructured::new(&bytes(3, index))).to_string();
    let text = (0..8).map(mirrored).max_by_key(String::len).unwrap();
    assert!(text.contains("%3:vgpr_32 = V_ADD_U32_dpp %0, %1, %0, 177") && text.contains("implicit %3"), "{text}");
}
