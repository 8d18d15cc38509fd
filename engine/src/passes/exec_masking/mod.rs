//! `si-optimize-exec-masking-pre-ra`: simplifies lane mask code before register allocation.
//!
//! There are four rewrites. Each module states its own, and why it is sound:
//!
//! | module | removes |
//! | --- | --- |
//! | [`else_branch`] | an AND with exec of a mask that lies within exec |
//! | [`negation`] | a select and a compare that only negate a branch's condition |
//! | [`dead_end`] | code without effect before `S_ENDPGM` |
//! | [`exec_copy`] | a copy of exec that is read once, in its own block |
//!
//! Recomputing an interval costs its whole length, so it happens once after all else-branches and
//! once at the end, never per rewrite. The negations are therefore all found before any is applied.

mod dead_end;
mod editor;
mod else_branch;
mod exec_copy;
mod negation;
mod span;

use self::editor::Editor;
use super::{Context, Kinds, Outcome, settle};
use crate::faults;
use crate::mir::Function;

pub(super) fn run(function: &mut Function, context: &mut Context) -> Outcome {
    let mut intervals = context.analyses.take_live_intervals(function);
    let mut changed = settle::function(function, &mut intervals);
    let blocks = function.blocks().to_vec();
    let mut editor = Editor::new(function, &mut intervals, &mut context.guards);

    for &block in &blocks {
        else_branch::fold(&mut editor, block);
    }
    editor.settle();

    let mut finder = negation::Finder::new(&context.analyses);
    let negations: Vec<_> = blocks.iter().map(|&block| finder.find(&mut editor, block)).collect();
    changed |= !finder.tracked.is_empty() && settle::clear_kills(editor.function, &finder.tracked);

    let mut folded_copies = Vec::new();
    for (&block, negation) in blocks.iter().zip(negations) {
        if let Some(negation) = negation {
            negation.apply(&mut editor);
        }
        if editor.function.successors(block).len() == 0 {
            dead_end::remove(&mut editor, block);
        } else {
            folded_copies.extend(exec_copy::fold(&mut editor, block));
        }
    }
    exec_copy::rename_in_debug_values(&mut editor, folded_copies);
    if !faults::planted("exec-intervals-not-updated") {
        editor.settle();
    }

    changed |= editor.has_edited();
    context.analyses.live_intervals = Some(intervals);
    if changed { Outcome::Changed { preserved: Kinds::all() } } else { Outcome::Unchanged }
}
