//! Pipelines, and the promises that passes are held to.

use super::*;
use crate::passes::pipeline::Step;
use crate::passes::{FalseReport, Kinds, Outcome, PassError, PassInfo, PipelineError};
use crate::target::Arch;

const TWO_BLOCKS: &str = "bb.0:\n%0:sreg_32 = S_MOV_B32 1\n%1:sreg_32 = COPY killed %0\nbb.1:\nS_ENDPGM 0";

fn two_blocks() -> Function {
    testing::function(testing::amdgpu("gfx900", 22), TWO_BLOCKS)
}

#[test]
fn both_spellings_are_read() {
    let names = |text| Pipeline::parse(text).unwrap().passes().map(|pass| pass.name).collect::<Vec<_>>();
    assert_eq!(names("none"), [""; 0]);
    assert_eq!(names("si-i1-copies,liveintervals,si-optimize-exec-masking-pre-ra"), [I1_COPIES, EXEC_MASKING]);
    assert_eq!(names("function(machine-function(require<machine-loops>, si-i1-copies),invalidate<all>)"), [I1_COPIES]);
    assert_eq!(Pipeline::parse(FOLD_MASKS).unwrap().arch(), Some(Arch::Riscv));
    assert_eq!(Pipeline::parse("liveintervals").unwrap().arch(), None);
}

#[test]
fn bad_pipelines_are_named() {
    let error = |text| Pipeline::parse(text).unwrap_err();
    for text in ["greedy", "si-i1-copies,greedy", "require<greedy>", "greedy(none)"] {
        assert_eq!(error(text), PipelineError::Unknown("greedy".into()));
    }
    for text in ["", "none,", "function(none", "none)"] {
        assert!(matches!(error(text), PipelineError::Malformed(_)), "{text}");
    }
    assert_eq!(error("si-i1-copies,riscv-fold-masks"), PipelineError::MixedTargets(I1_COPIES, FOLD_MASKS));
}

#[test]
fn the_last_word_on_live_intervals_counts() {
    let preserves = |text| Pipeline::parse(text).unwrap().preserves_live_intervals();
    assert!(preserves(EXEC_MASKING) && preserves("si-i1-copies,liveintervals,invalidate<machine-loops>"));
    assert!(
        !preserves("none") && !preserves("liveintervals,si-i1-copies") && !preserves("liveintervals,invalidate<all>")
    );
}

#[test]
fn asking_for_live_intervals_settles_the_flags_once() {
    let (pipeline, mut function) = (Pipeline::parse("require<live-intervals>").unwrap(), two_blocks());
    assert_eq!(pipeline.run(&mut function), Ok(true));
    assert!(function.to_string().contains("dead %1:sreg_32 = COPY %0\n"), "{function}");
    assert_eq!(pipeline.run(&mut function), Ok(false));
}

#[test]
fn missing_properties_are_refused() {
    let target = testing::amdgpu("gfx900", 22);
    let refusal = |pass, body| match Pipeline::parse(pass).unwrap().run(&mut testing::function(target, body)) {
        Err(PassError::Refused(why)) => why,
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal(FOLD_MASKS, TWO_BLOCKS), "riscv-fold-masks needs a function for riscv");
    assert!(refusal(I1_COPIES, "%0:sreg_32 = S_MOV_B32 1\n%0:sreg_32 = S_MOV_B32 2").contains("needs SSA form"));
    assert!(refusal(I1_COPIES, "%0:vreg_1 = IMPLICIT_DEF\nS_BRANCH %bb.0").contains("needs an entry block"));
}

#[test]
fn selected_functions_keep_their_booleans() {
    let mut function = testing::function(testing::amdgpu("gfx900", 22), "%0:vreg_1 = IMPLICIT_DEF\nS_ENDPGM 0");
    assert!(run(I1_COPIES, &function).changed);
    function.header.set_property(Property::Selected, Some(true));
    assert!(!run(I1_COPIES, &function).changed);
}

/// The invariant that a pass breaks on [`two_blocks`].
fn broken_by(run: fn(&mut Function, &mut Context) -> Outcome) -> Option<FalseReport> {
    let pass =
        PassInfo { name: "test", arch: Arch::Amdgpu, summary: "", requires: &[], keeps_live_intervals: false, run };
    let pipeline = Pipeline { steps: vec![Step::Pass(Box::leak(Box::new(pass)))] };
    assert!(pipeline.run(&mut two_blocks()).is_ok());
    match pipeline.run_checked(&mut two_blocks()) {
        Err(PassError::Invariant { invariant, .. }) => Some(invariant),
        _ => None,
    }
}

fn remove_copy(function: &mut Function, outcome: Outcome) -> Outcome {
    function.remove(function.last_inst(function.blocks()[0]).unwrap());
    outcome
}

fn add_back_edge(function: &mut Function, preserved: Kinds) -> Outcome {
    let last = function.blocks()[1];
    function[last].successors.push(last.into());
    Outcome::Changed { preserved }
}

#[test]
fn false_reports_are_caught() {
    let unchanged = broken_by(|function, _| remove_copy(function, Outcome::Unchanged));
    assert_eq!(unchanged, Some(FalseReport::Unchanged));
    let intervals = broken_by(|function, _| remove_copy(function, Outcome::Changed { preserved: Kinds::all() }));
    assert_eq!(intervals, Some(FalseReport::LiveIntervalsPreserved));
    let loops = broken_by(|function, _| add_back_edge(function, Kinds::LOOPS));
    assert_eq!(loops, Some(FalseReport::ControlFlowPreserved));
}

#[test]
fn true_reports_pass() {
    assert_eq!(
        broken_by(|function, _| remove_copy(function, Outcome::Changed { preserved: Kinds::CONTROL_FLOW })),
        None
    );
    assert_eq!(broken_by(|function, _| add_back_edge(function, Kinds::DOMINATORS)), None);
    assert_eq!(broken_by(|_, _| Outcome::Unchanged), None);
}
