//! Our output is llc's, or the difference has a name.

use std::collections::BTreeMap;

use super::*;
use crate::mir::{InstData, Operand, Reg, RegOperand};
use crate::passes::{Analyses, settle};

/// What llc makes of each function, or its error output. A batch that fails is halved.
fn llc_each(flags: &[&str], functions: &[Function]) -> Vec<Result<Function, String>> {
    let Some(target) = functions.first().map(Function::target) else { return Vec::new() };
    let text = Module::of(functions.to_vec()).to_string();
    match testing::llc(target, flags, &text) {
        Ok(output) => Module::parse(&output, target).unwrap().functions.into_iter().map(Ok).collect(),
        Err(error) if functions.len() == 1 => vec![Err(error)],
        Err(_) => functions.chunks(functions.len().div_ceil(2)).flat_map(|half| llc_each(flags, half)).collect(),
    }
}

/// `function` with the flags and registers that its live intervals call for.
fn settled(function: &Function) -> Function {
    let mut function = function.clone();
    let mut intervals = Analyses::default().take_live_intervals(&function);
    let regs: Vec<_> = function.vregs().collect();
    settle::orphaned_parts(&mut function, &mut intervals, &regs);
    settle::registers(&mut function, &mut intervals, regs);
    function
}

const NO_FAULT: &str = "no fault shown";

/// How many functions fell into each class.
#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn classify(&mut self, pass: &str, input: &Function, theirs: Result<Function, String>) {
        let ours = run(pass, input);
        let fault = match &theirs {
            Ok(theirs) if theirs.same_code(&ours.output) => return *self.0.entry("same".into()).or_default() += 1,
            Ok(theirs) if pass == EXEC_MASKING && settled(theirs).same_code(&ours.output) => {
                Some("llc leaves flags or components out of date")
            }
            Ok(theirs) => judge(pass, input, theirs).err().map(|_| "llc's output fails an oracle"),
            Err(_) => Some("llc fails"),
        };
        let guards: Vec<_> = ours.guards.iter_names().map(|(name, _)| name).collect();
        if let (Ok(theirs), None, []) = (theirs, fault, &guards[..]) {
            panic!("{:?}\n{input}\nfrom ours to llc's:\n{}", input.target(), diff(&ours.output, &theirs));
        }
        *self.0.entry(format!("{} {guards:?}", fault.unwrap_or(NO_FAULT))).or_default() += 1;
    }

    fn compare(&mut self, pass: &str, inputs: &[Function]) {
        for (input, theirs) in inputs.iter().zip(llc_each(&["-run-pass", pass], inputs)) {
            self.classify(pass, input, theirs);
        }
    }

    /// Whatever llc can say about `pass` on these functions.
    fn check(&mut self, pass: &str, functions: Vec<Function>) {
        if pass == I1_COPIES {
            assert_llc_verifies(Module::of(functions));
        } else if pass == EXEC_MASKING || functions[0].target().llvm() == 18 {
            self.compare(pass, &functions);
        }
    }

    /// Prints the classes, and checks that at least `percent` of the functions are the same.
    fn report(self, percent: usize) {
        self.0.iter().for_each(|(class, count)| println!("{count:7} {class}"));
        assert!(self.0["same"] * 100 >= self.0.values().sum::<usize>() * percent);
    }
}

/// LLVM's tests that run `pass`.
fn tests_of(pass: &'static str) -> impl Iterator<Item = testing::LlvmTest> {
    testing::llvm_tests("CodeGen/AMDGPU")
        .filter(move |test| test.text.lines().any(|line| line.contains("RUN:") && line.contains(pass)))
}

#[test]
#[ignore = "needs llc-18"]
fn fold_masks_matches_on_generated_functions() {
    let mut tally = Tally::default();
    batches(recipes(FOLD_MASKS, [testing::riscv(18)]), testing::count(1000))
        .for_each(|batch| tally.compare(FOLD_MASKS, &batch));
    tally.report(95);
}

#[test]
#[ignore = "needs llc-18"]
fn fold_masks_matches_on_every_masked_opcode() {
    let target = testing::riscv(18);
    let is_masked = |name: &str| name.contains("_MASK") || name.starts_with("PseudoVMERGE");
    let under_ones = testing::function(target, "%0:vr = PseudoVMSET_M_B1 -1, 0\n$v0 = COPY %0");
    let inputs = target.opcodes().filter(|&opcode| is_masked(target.opcode_name(opcode))).map(|opcode| {
        let mut function = under_ones.clone();
        function.name = target.opcode_name(opcode).into();
        let (desc, block) = (target.desc(opcode), function.blocks()[0]);
        let mut operand = |index| match target.operand_class(opcode, index) {
            None => Operand::Imm(3),
            Some(class) if index < desc.defs.into() => RegOperand::def(function.new_vreg(class)).into(),
            Some(class) if target.class_name(class) == "vmv0" => target.reg("v0").unwrap().into(),
            Some(_) if desc.operands[index].tied_to.is_some() => RegOperand::read(Reg::None).into(),
            Some(class) => {
                let (reg, undefined) = (function.new_vreg(class), target.opcode("IMPLICIT_DEF").unwrap());
                function.append(block, InstData::new(undefined, [RegOperand::def(reg).into()]));
                reg.into()
            }
        };
        let operands: Vec<_> = (0..desc.operands.len()).map(&mut operand).collect();
        function.append(block, InstData::build(target, opcode, operands));
        function
    });
    let mut tally = Tally::default();
    tally.compare(FOLD_MASKS, &inputs.collect::<Vec<_>>());
    tally.report(100);
}

#[test]
#[ignore = "needs llc-22"]
fn exec_masking_matches_on_generated_functions() {
    let mut tally = Tally::default();
    batches(amdgpu_recipes(EXEC_MASKING), testing::count(600)).for_each(|batch| tally.compare(EXEC_MASKING, &batch));
    tally.report(70);
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn exec_masking_matches_on_llvm_tests() {
    let mut tally = Tally::default();
    for test in tests_of(EXEC_MASKING) {
        let theirs = testing::llc(test.target, &["-run-pass", EXEC_MASKING], &test.text).unwrap();
        let [inputs, theirs] = [&test.text, &theirs].map(|text| Module::parse(text, test.target).unwrap().functions);
        for (input, theirs) in inputs.iter().zip(theirs) {
            run_and_judge(EXEC_MASKING, input);
            tally.classify(EXEC_MASKING, input, Ok(theirs));
        }
    }
    tally.report(95);
}

#[test]
#[ignore = "needs llc-18 and llc-22"]
fn our_cases_match() {
    let mut tally = Tally::default();
    for (_, module, pass) in cases() {
        tally.check(&pass, module.functions);
    }
    assert!(!tally.0.keys().any(|class| class.starts_with(NO_FAULT)), "each guard's case must show llc's fault");
    tally.report(40);
}

#[test]
#[ignore = "needs llc-18 and llc-22"]
fn mutants_of_our_cases_match() {
    let mut tally = Tally::default();
    for (pass, functions) in mutants(testing::count(600)) {
        tally.check(&pass, functions);
    }
    tally.report(40);
}

/// Lowers the booleans of `module`, and returns the number of functions.
fn assert_llc_verifies(mut module: Module) -> usize {
    module.functions.iter_mut().for_each(|function| *function = run_and_judge(I1_COPIES, function).0.output);
    let flags = ["-run-pass=none", "-verify-machineinstrs"];
    testing::llc(module.functions[0].target(), &flags, &module.to_string()).unwrap_or_else(|error| panic!("{error}"));
    module.functions.len()
}

#[test]
#[ignore = "needs llc-22"]
fn i1_copies_passes_llcs_verifier_on_generated_functions() {
    let modules = batches(amdgpu_recipes(I1_COPIES), testing::count(600)).map(Module::of);
    println!("{} outputs verify", modules.map(assert_llc_verifies).sum::<usize>());
}

#[test]
#[ignore = "needs llc-22 and MIRSMITH_LLVM_TESTS"]
fn i1_copies_passes_llcs_verifier_on_llvm_tests() {
    let counts: Vec<_> =
        tests_of(I1_COPIES).map(|test| assert_llc_verifies(Module::parse(&test.text, test.target).unwrap())).collect();
    println!("{} outputs in {} files verify", counts.iter().sum::<usize>(), counts.len());
    assert!(counts.len() >= 5);
}
