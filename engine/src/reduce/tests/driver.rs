//! The driver's side of the contract with a predicate.

use super::has_opcode;
use crate::mir::Module;
use crate::reduce::{DeltaPass, Options, Predicate, reduce};
use crate::testing;

/// Sixteen stores, of which the predicates below want the sixth.
fn stores() -> Module {
    let stores: String = (0..16).map(|index| format!("  SW $x11, $x10, {}\n", 4 * index)).collect();
    testing::function(testing::riscv(22), &format!("  liveins: $x10, $x11\n{stores}  PseudoRET")).into()
}

fn only(pass: &str) -> Options {
    Options { passes: vec![DeltaPass::named(pass).unwrap()], ..Options::default() }
}

fn instructions(module: &Module) -> usize {
    module.functions[0].all_insts().count()
}

#[derive(Default)]
struct Counter {
    batch_size: usize,
    rounds: usize,
    stop_at: Option<usize>,
    improvements: Vec<usize>,
}

impl Predicate for Counter {
    type Stop = &'static str;

    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, &'static str> {
        assert!(candidates.len() <= self.batch_size);
        self.rounds += 1;
        if self.stop_at == Some(self.rounds) {
            return Err("enough");
        }
        Ok(candidates.iter().map(|candidate| candidate.to_string().contains(", 20\n")).collect())
    }

    fn improved(&mut self, best: &Module, _: &'static str) -> Result<(), &'static str> {
        self.improvements.push(instructions(best));
        Ok(())
    }
}

#[test]
fn wide_batches_take_the_same_path_in_fewer_rounds() {
    let [narrow, wide] = [1, 32].map(|batch_size| {
        let mut counter = Counter { batch_size, ..Counter::default() };
        assert_eq!(instructions(&reduce(&stores(), &mut counter, &Options::default()).unwrap()), 2);
        counter
    });
    assert_eq!(narrow.improvements, wide.improvements);
    assert!(3 * wide.rounds <= narrow.rounds, "{} and {} rounds", wide.rounds, narrow.rounds);
}

#[test]
fn a_stop_keeps_the_best_so_far() {
    let mut counter = Counter { batch_size: 1, stop_at: Some(3), ..Counter::default() };
    let stopped = reduce(&stores(), &mut counter, &only("effects")).unwrap_err();
    assert_eq!((stopped.reason, instructions(&stopped.best)), ("enough", 9));
}

#[test]
fn granularity_skips_the_widest_chunks() {
    let mut sizes = Vec::new();
    let mut refuse = |candidate: &Module| {
        sizes.push(instructions(candidate));
        false
    };
    reduce(&stores(), &mut refuse, &Options { starting_granularity: 2, ..only("effects") }).unwrap();
    assert_eq!(sizes[..5], [13, 13, 13, 13, 15]);
}

#[test]
fn iterations_can_be_limited() {
    let mut accept = |candidate: &Module| has_opcode(candidate, "PseudoRET");
    let result = reduce(&stores(), &mut accept, &Options { max_iterations: 0, ..Options::default() }).unwrap();
    assert_eq!(instructions(&result), 17);
}

/// Loops that test their counters at the top, with a `MUL` in the innermost.
fn loop_nest(depth: usize) -> Module {
    let latch = |level| 2 * depth + 1 - level;
    let header = |level: usize| {
        let (outer, back, exit) = (level - 1, latch(level), latch(level) + 1);
        format!(
            "bb.{level}:\n%i{level}:gpr = PHI %i{outer}, %bb.{outer}, %n{level}, %bb.{back}\nBEQ %i{level}, $x0, %bb.{exit}\n"
        )
    };
    let end = |level| {
        let work = if level == depth { format!("%m:gpr = MUL %i{level}, %i0\nSD %m, %i0, 0\n") } else { String::new() };
        format!("bb.{}:\n{work}%n{level}:gpr = ADDI %i{level}, -1\nPseudoBR %bb.{level}\n", latch(level))
    };
    let loops: String = (1..=depth).map(header).chain((1..=depth).rev().map(end)).collect();
    let body = format!("bb.0:\nliveins: $x10\n%i0:gpr = COPY $x10\n{loops}bb.{}:\nPseudoRET", latch(0));
    testing::function(testing::riscv(22), &body).into()
}

#[test]
fn the_number_of_tests_does_not_follow_the_depth_of_a_loop_nest() {
    let [shallow, deep] = [70, 280].map(|depth| {
        let mut tests = 0;
        let mut count = |candidate: &Module| {
            tests += 1;
            has_opcode(candidate, "MUL")
        };
        assert_eq!(instructions(&reduce(&loop_nest(depth), &mut count, &Options::default()).unwrap()), 2);
        tests
    });
    assert!(2 * deep < 3 * shallow, "{shallow} and {deep} tests");
}

#[test]
fn a_step_that_gave_way_runs_in_full_before_the_end() {
    let stores: String = (0..100).map(|index| format!("  SB $x11, $x10, {index}\n")).collect();
    let source = testing::function(testing::riscv(22), &format!("  liveins: $x10, $x11\n{stores}  PseudoRET")).into();
    let mut needs_all_but_one = |candidate: &Module| {
        let f = &candidate.functions[0];
        f.all_insts().filter(|&inst| f[inst].imm(2).is_some_and(|offset| offset != 7)).count() == 99
    };
    assert_eq!(instructions(&reduce(&source, &mut needs_all_but_one, &only("effects")).unwrap()), 100);
}
