//! Whether llc accepts the candidates that the passes make of LLVM's own tests.

use std::collections::BTreeMap;

use arbitrary::Unstructured;

use super::has_opcode;
use crate::generate::bytes;
use crate::mir::Module;
use crate::reduce::{Invalid, Options, Predicate, invariants, reduce};
use crate::target::Target;
use crate::testing::{self, LlvmTest};

/// "Contains this opcode", which keeps every candidate.
struct Collector<'a> {
    opcode: &'a str,
    candidates: Vec<Module>,
    unrepaired: Vec<Invalid>,
}

impl Predicate for Collector<'_> {
    type Stop = ();

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, ()> {
        self.candidates.push(candidates[0].clone());
        Ok(vec![has_opcode(candidates[0], self.opcode)])
    }

    fn invalid(&mut self, candidate: &Invalid) -> Result<(), ()> {
        self.unrepaired.push(candidate.clone());
        Ok(())
    }
}

/// In an order in which any number of them is spread over all the folders.
fn spread_tests() -> Vec<LlvmTest> {
    let mut tests: Vec<_> = testing::llvm_tests("CodeGen").enumerate().collect();
    let count = tests.len();
    tests.sort_by_key(|(index, _)| index * 7919 % count);
    tests.into_iter().map(|(_, test)| test).collect()
}

fn read_with_llc(target: Target, text: &str) -> Result<String, String> {
    testing::llc(target, &["-run-pass=none", "-verify-machineinstrs"], text)
}

/// Each candidate that llc rejects, with what it says. Those with the same IR share a process while all are accepted.
fn rejections(target: Target, candidates: &[Module]) -> Vec<(String, String)> {
    let (without_ir, with_ir): (Vec<_>, Vec<_>) = candidates.iter().partition(|candidate| candidate.ir().is_none());
    let mut together = Module::default();
    for (index, function) in without_ir.iter().flat_map(|candidate| &candidate.functions).enumerate() {
        together.functions.push(function.clone());
        together.functions[index].name = format!("f{index}");
    }
    let all_accepted = read_with_llc(target, &together.to_string()).is_ok();
    let alone = with_ir.into_iter().chain(without_ir.into_iter().filter(|_| !all_accepted)).map(Module::to_string);
    alone.filter_map(|text| Some((read_with_llc(target, &text).err()?, text))).collect()
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn llc_accepts_the_candidates() {
    let accepted = spread_tests().into_iter().filter(|test| read_with_llc(test.target, &test.text).is_ok());
    let (mut files, mut candidates, mut rejected, mut unrepaired) = (0, 0, 0, BTreeMap::<_, usize>::new());
    for test in accepted.take(testing::count(20)) {
        let Ok(module) = Module::parse(&test.text, test.target) else { continue };
        let opcodes: Vec<_> = module.functions.iter().flat_map(|f| f.all_insts().map(|i| f.opcode_name(i))).collect();
        let Some(opcode) = opcodes.get(opcodes.len() / 2) else { continue };
        let mut collector = Collector { opcode, candidates: Vec::new(), unrepaired: Vec::new() };
        assert!(has_opcode(&reduce(&module, &mut collector, &Options::default()).unwrap(), opcode));

        let rejections = rejections(test.target, &collector.candidates);
        if let Some((message, text)) = rejections.first() {
            let reason = message.lines().find(|line| line.contains("error") || line.contains("Bad machine code"));
            println!("{}: {} rejected: {}", test.path.display(), rejections.len(), reason.unwrap_or(message));
            println!("{}", if text.len() < 1500 { text } else { "" });
        }
        for invalid in collector.unrepaired {
            *unrepaired.entry((test.path.clone(), invalid.pass, invalid.why)).or_default() += 1;
        }
        (files, candidates, rejected) =
            (files + 1, candidates + collector.candidates.len(), rejected + rejections.len());
    }
    unrepaired
        .iter()
        .for_each(|((path, pass, why), n)| println!("{}: {n} from {pass} filtered: {why}", path.display()));
    let share = 100.0 * (candidates - rejected) as f64 / candidates as f64;
    println!("{files} files, {candidates} candidates, {rejected} rejected by llc: {share:.2}% accepted");
    assert!(share >= 99.0);
}

#[test]
#[ignore = "needs MIRSMITH_LLVM_TESTS"]
fn invariants_hold_on_llvms_tests() {
    let mut broken = 0;
    for (index, test) in spread_tests().iter().take(testing::count(20)).enumerate() {
        let Ok(mut module) = Module::parse(&test.text, test.target) else { continue };
        // One function of each file, as the sizes of the files vary a thousandfold.
        let middle = module.functions.len() / 2;
        module.functions = module.functions.drain(middle..).take(1).filter(|f| f.all_insts().count() < 100).collect();
        if let Err(violation) = invariants::check(&module, &mut Unstructured::new(&bytes(6, index as u64))) {
            println!("{}: {violation}", test.path.display());
            broken += 1;
        }
    }
    assert_eq!(broken, 0);
}
