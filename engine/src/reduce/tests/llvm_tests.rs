//! Whether llc accepts the candidates that the passes make of LLVM's own tests.

use std::collections::BTreeMap;

use super::has_opcode;
use crate::mir::Module;
use crate::reduce::{Invalid, Options, Predicate, reduce};
use crate::target::Target;
use crate::testing;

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

fn read_with_llc(target: Target, text: &str) -> Result<String, String> {
    testing::llc(target, &["-run-pass=none", "-verify-machineinstrs"], text)
}

/// Each candidate that llc rejects, with what it says. Those with the same IR share a process while all are accepted.
fn rejections(target: Target, candidates: &[Module]) -> Vec<(String, String)> {
    let (without_ir, with_ir): (Vec<_>, Vec<_>) = candidates.iter().partition(|candidate| candidate.ir.is_none());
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
    let tests: Vec<_> = testing::llvm_tests("CodeGen").collect();
    let wanted = testing::count(10);
    // A large prime stride spreads any count over all the folders.
    let spread = (0..tests.len()).map(|index| &tests[index * 7919 % tests.len()]);
    let accepted = spread.filter(|test| read_with_llc(test.target, &test.text).is_ok());
    let (mut files, mut candidates, mut rejected, mut unrepaired) = (0, 0, 0, BTreeMap::<_, usize>::new());
    for test in accepted.take(wanted) {
        let module = Module::parse(&test.text, test.target).unwrap();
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
