//! One snapshot for each delta pass.
//!
//! `snapshots/reduce/PASS.mir` is reduced by that pass alone, while its `# keep:` lines all occur in the text.

use crate::llvm::FileHints;
use crate::mir::Module;
use crate::reduce::{DELTA_PASSES, DeltaPass, Invalid, Options, Predicate, reduce};
use crate::target::{DEFAULT_LLVM, Target};
use crate::testing;

struct Keep<'a>(Vec<&'a str>);

impl Predicate for Keep<'_> {
    type Stop = Invalid;

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>, Invalid> {
        let text = candidates[0].to_string();
        Ok(vec![self.0.iter().all(|wanted| text.contains(wanted))])
    }

    fn invalid(&mut self, candidate: &Invalid) -> Result<(), Invalid> {
        Err(candidate.clone())
    }
}

/// The pass's input and its result.
fn reduce_example(pass: &'static DeltaPass) -> (Target, String, String) {
    let text = std::fs::read_to_string(testing::repository(&format!("snapshots/reduce/{}.mir", pass.name))).unwrap();
    reduce_text(pass, &text)
}

fn reduce_text(pass: &'static DeltaPass, text: &str) -> (Target, String, String) {
    let target = Target::from_spec(&FileHints::of(text).flags.spec(DEFAULT_LLVM).unwrap()).unwrap();
    let source = Module::parse(text, target).unwrap();
    let mut keep = Keep(text.lines().filter_map(|line| line.strip_prefix("# keep: ")).collect());
    assert!(keep.test(&[&source]).unwrap()[0], "{} lacks what it keeps", pass.name);
    let result = reduce(&source, &mut keep, &Options { passes: vec![pass], ..Options::default() });
    (target, source.to_string(), result.unwrap_or_else(|stopped| panic!("{}", stopped.reason)).to_string())
}

#[test]
fn each_pass_reduces_its_example() {
    for pass in DELTA_PASSES {
        let (_, source, result) = reduce_example(pass);
        assert_ne!(source, result, "{}", pass.name);
        testing::snapshot("reduce", pass.name, &result);
    }
}

#[test]
fn what_an_exit_reads_lives_through_a_loop_that_runs_once() {
    for (value, live_ins) in [("%1:gpr", ""), ("$x5", "liveins: $x5")] {
        let name = value.trim_end_matches(":gpr");
        let text = format!(
            "# RUN: llc -mtriple=riscv64
# keep: SD
# keep: SW
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x10
    %0:gpr = COPY $x10
  bb.1:
    {value} = LD %0, 0
    BEQ {name}, $x0, %bb.3
  bb.2:
    {live_ins}
    SD killed {name}, %0, 0
    PseudoBR %bb.1
  bb.3:
    {live_ins}
    SW {name}, %0, 8
    PseudoRET
"
        );
        let (_, _, result) = reduce_text(DeltaPass::named("edges").unwrap(), &text);
        assert!(!result.contains("BEQ") && result.contains(&format!("SD {name},")), "{result}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn llc_accepts_each_example_and_its_result() {
    for pass in DELTA_PASSES {
        let (target, source, result) = reduce_example(pass);
        for text in [source, result] {
            if let Err(message) = testing::llc(target, &["-run-pass=none", "-verify-machineinstrs"], &text) {
                panic!("{}: {message}", pass.name);
            }
        }
    }
}

#[test]
fn the_manual_lists_each_pass() {
    let manual = std::fs::read_to_string(testing::repository("docs/reducing.md")).unwrap();
    for pass in DELTA_PASSES {
        assert!(manual.contains(&format!("| `{}` |", pass.name)), "{}", pass.name);
    }
}
