//! Where in the output a wrong value comes about.
//!
//! Both functions run from the witness's start state. Of the instructions that the wrong value depends
//! on through registers, the first whose result contradicts that of its counterpart in the input is
//! where it goes wrong. Across instruction selection nothing has a counterpart, so there the wrong
//! bits are only followed back through copies. This is for people: no bucket depends on it.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Case, Verdict, rewrite};
use crate::interp::{self, Fault, Step};
use crate::mir::{Function, Inst, Operand, Reg};
use crate::target::Generic;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FirstWrong {
    /// An instruction of the output, without its sources.
    pub instruction: String,
    /// Its opcode without widths.
    pub family: String,
    /// Whether its result was held against the input's. If not, the fault may lie before it.
    pub is_compared: bool,
}

impl FirstWrong {
    /// `None` unless the verdict is about a wrong value that an instruction stores, passes or returns.
    pub fn of(case: &Case, verdict: &Verdict) -> Option<FirstWrong> {
        let (before, after) = (&case.function, verdict.rewritten.as_deref()?);
        let witness = verdict.failure()?.witness.as_deref()?;
        let difference = witness.differences.first().filter(|first| first.fault != Fault::Convention)?;
        let at = difference.at.as_ref()?;
        let observers: Vec<_> = after.all_insts().filter(|&inst| after.inst_text(inst) == *at).collect();
        let found = interp::steps(before, after, witness).and_then(|[expected, actual]| {
            let observer = actual.iter().rposition(|step| observers.contains(&step.inst))?;
            let run = Run { function: after, steps: &actual };
            let compared = has_counterparts(before, after)
                .then(|| run.first_contradiction(observer, &Run { function: before, steps: &expected }));
            let (index, is_compared) = match compared.flatten() {
                Some(index) => (index, true),
                None => (run.producer(observer, &difference.after), false),
            };
            Some((actual[index].inst, is_compared))
        });
        let (inst, is_compared) = found.or(observers.last().map(|&inst| (inst, false)))?;
        // That a return reads the value says nothing about where it is from.
        let inst = Some(inst).filter(|&inst| is_compared || !after.is_terminator(inst))?;
        Some(FirstWrong { instruction: brief(after, inst), family: rewrite::family(after, inst), is_compared })
    }
}

impl std::fmt::Display for FirstWrong {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = if self.is_compared { "first goes wrong at" } else { "comes from" };
        write!(f, "it {verb} `{}`", self.instruction)
    }
}

/// Selection renames every register, and an address differs by right once its stack object has been placed.
fn has_counterparts(before: &Function, after: &Function) -> bool {
    let names_object = |function: &Function| {
        function
            .all_insts()
            .flat_map(|inst| &function[inst].operands)
            .any(|operand| matches!(operand, Operand::Frame(_)))
    };
    !before.origin.is_translated && names_object(before) == names_object(after)
}

fn brief(function: &Function, inst: Inst) -> String {
    let result = function[inst].defs().find(|def| !def.is_implicit());
    result.map_or(String::new(), |def| function.reg_text(def.reg) + " = ") + function.opcode_name(inst)
}

/// A register's name. A physical one holds many values in turn, so it is known by the opcode that writes it too.
type Destination = (String, Option<&'static str>);

struct Run<'a> {
    function: &'a Function,
    steps: &'a [Step],
}

impl Run<'_> {
    /// The steps that last wrote the registers that step `index` reads.
    fn sources(&self, index: usize) -> impl Iterator<Item = usize> {
        let target = self.function.target();
        let overlap = move |a: Reg, b: Reg| match a.phys().zip(b.phys()) {
            Some((a, b)) => target.units(a).any(|unit| target.units(b).any(|other| other == unit)),
            None => a == b,
        };
        self.function[self.steps[index].inst].uses().filter_map(move |used| {
            self.steps[..index].iter().rposition(|step| step.results.iter().any(|result| overlap(result.0, used.reg)))
        })
    }

    /// The values that were written, each with its step.
    fn writes(&self) -> FxHashMap<Destination, Vec<(usize, &str)>> {
        let mut writes = FxHashMap::<_, Vec<_>>::default();
        for (index, step) in self.steps.iter().enumerate() {
            for (reg, value) in &step.results {
                let opcode = reg.phys().map(|_| self.function.opcode_name(step.inst));
                writes.entry((self.function.reg_text(*reg), opcode)).or_default().push((index, &**value));
            }
        }
        writes
    }

    fn first_contradiction(&self, observer: usize, input: &Run) -> Option<usize> {
        let mut is_needed = vec![false; observer + 1];
        is_needed[observer] = true;
        for index in (0..=observer).rev() {
            if is_needed[index] {
                self.sources(index).for_each(|source| is_needed[source] = true);
            }
        }
        let expected = input.writes();
        let first = |(key, actual): (Destination, Vec<(usize, &str)>)| {
            let expected = expected.get(&key).filter(|expected| key.1.is_none() || expected.len() == actual.len())?;
            let mut pairs = actual.iter().zip(expected).filter(|pair| is_needed.get(pair.0.0) == Some(&true));
            pairs.find(|(actual, expected)| contradicts(actual.1, expected.1)).map(|pair| pair.0.0)
        };
        self.writes().into_iter().filter_map(first).min()
    }

    /// The step that made the `wrong` value which `observer` reads, else `observer` itself.
    fn producer(&self, observer: usize, wrong: &str) -> usize {
        let digits = wrong.trim_start_matches("0x").split(' ').next().unwrap_or_default();
        let low_digits = digits.get(digits.len().saturating_sub(8)..).unwrap_or(digits);
        let holds = |&index: &usize| self.steps[index].results.iter().any(|result| result.1.contains(low_digits));
        let passes_on = |index: usize| {
            let generic = self.function.generic(self.steps[index].inst);
            index == observer || matches!(generic, Some(Generic::Copy | Generic::Phi | Generic::RegSequence))
        };
        let earlier = |&index: &usize| self.sources(index).filter(holds).max().filter(|_| passes_on(index));
        std::iter::successors(Some(observer), earlier).last().unwrap_or(observer)
    }
}

/// Whether a digit that the input defines is another in the output.
fn contradicts(actual: &str, expected: &str) -> bool {
    let is_wrong = |(actual, expected)| expected != '?' && actual != expected;
    // A wave's value is shown once if its lanes agree, and else for each lane.
    if actual.len() == expected.len() {
        actual.chars().zip(expected.chars()).any(is_wrong)
    } else {
        !expected.contains('?')
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interp::Settings;
    use crate::oracle::compare_functions;
    use crate::target::DEFAULT_LLVM;
    use crate::testing;

    fn first_wrong(before: &str, after: &str) -> String {
        let parse = |code: &str| {
            let lines: String = code.split("; ").flat_map(|line| ["    ", line, "\n"]).collect();
            let head =
                "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x10\n    %0:gpr = COPY $x10\n";
            testing::parse(testing::riscv(DEFAULT_LLVM), &format!("{head}{lines}    PseudoRET implicit $x10\n"))
        };
        let case = Case::new(parse(before), Settings::default());
        FirstWrong::of(&case, &compare_functions(&case, parse(after))).unwrap().to_string()
    }

    #[test]
    fn it_is_the_first_wrong_result_that_the_observed_value_depends_on() {
        let code = |unused, step| {
            format!("%1:gpr = ADDI %0, {unused}; %2:gpr = ADDI %0, {step}; %3:gpr = XORI %2, 5; $x10 = COPY %3")
        };
        assert_eq!(first_wrong(&code(1, 1), &code(2, 2)), "it first goes wrong at `%2 = ADDI`");
    }

    #[test]
    fn without_a_counterpart_the_value_is_followed_through_copies() {
        let after = "%7:gpr = XORI %0, 9; %8:gpr = COPY %7; $x10 = COPY %8";
        assert_eq!(first_wrong("$x10 = ADDI %0, 1000", after), "it comes from `%7 = XORI`");
    }
}
