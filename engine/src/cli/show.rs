//! Failures, for a person at a terminal.

use super::output::{self, ADDED, BAD, GOOD, NOTE, REMOVED, styled};
use crate::interp::Witness;
use crate::llvm::{Stage, telling_lines};
use crate::mir::text::diff_lines;
use crate::oracle::{self, Caveat, Excerpt, FirstWrong, Reduced};

const CONTEXT_LINES: usize = 12;
const DETAIL_LINES: usize = 24;
/// A function of up to this many instructions is shown whole.
const SMALL_FUNCTION: usize = 24;
const DIFF_LINES: usize = 120;

/// A function on which no oracle failed. `obstacle` is why it was not checked.
pub(super) fn sound(place: &str, is_changed: bool, obstacle: Option<String>, caveat: Option<Caveat>) {
    let verdict = match (obstacle, caveat) {
        (None, Some(caveat)) => format!("{} ({caveat})", styled(NOTE, "ok in part")),
        (None, None) => styled(GOOD, "ok") + if is_changed { "" } else { " (unchanged)" },
        (Some(why), _) => format!("{}: {why}", styled(NOTE, "inconclusive")),
    };
    output::line(format_args!("{place}: {verdict}"));
}

/// The function, the pass if bisection has found one, and the first wrong value, and then all that shows the failure.
pub(super) fn failure(
    place: &str,
    stage: Option<&Stage>,
    Reduced { case, verdict, cause, .. }: &Reduced,
    in_full: bool,
) {
    let instance =
        |stage: &Stage| if stage.instance == 0 { String::new() } else { format!(" (instance {})", stage.instance) };
    let pass = stage.map_or(String::new(), |stage| format!("in {}{}: ", stage.pass, instance(stage)));
    let first_wrong = FirstWrong::of(case, verdict);
    let sentence = match &first_wrong {
        Some(first) if cause.short_rewrite().is_none() => format!("{}; {first}", cause.rule),
        _ => cause.to_string(),
    };
    output::line(format_args!("{place}: {}: {pass}{sentence}", styled(BAD, cause.kind)));
    let Some(failure) = verdict.failure().filter(|_| in_full) else { return };
    let witness = failure.witness.as_deref();
    witness.into_iter().for_each(first_difference);
    first_wrong.iter().for_each(|first| output::line(format_args!("    {first}")));
    match (verdict.rewritten.as_deref(), witness) {
        (Some(after), Some(witness)) if case.function.all_insts().count() > SMALL_FUNCTION => {
            excerpt(&oracle::excerpt(&case.function, after, witness));
        }
        (Some(after), _) => text_diff(&case.function.to_string(), &after.to_string()),
        (None, _) => {}
    }
    witness.into_iter().for_each(witness_state);
    detail(&failure.detail);
}

fn excerpt(Excerpt { hunks, left_out }: &Excerpt) {
    print_hunks(hunks);
    if *left_out > 0 {
        output::line(format_args!("   ({} that the pass also edits play no part)", output::counted(*left_out, "line")));
    }
}

/// Each line starts with `-`, `+` or a space.
fn print_hunks(hunks: &[Vec<String>]) {
    let gap = |index| if index == 0 { "" } else { "   ..." };
    let mut lines = hunks
        .iter()
        .enumerate()
        .flat_map(|(index, hunk)| [gap(index)].into_iter().chain(hunk.iter().map(String::as_str)));
    for line in lines.by_ref().take(DIFF_LINES) {
        output::line(match line.bytes().next() {
            Some(b'-') => styled(REMOVED, line),
            Some(b'+') => styled(ADDED, line),
            _ => line.to_owned(),
        });
    }
    if lines.next().is_some() {
        output::line("   ... and more; `mirsmith reduce` makes the function small");
    }
}

/// The bodies of two printed functions, as a unified diff.
pub(super) fn text_diff(before: &str, after: &str) {
    let [old, new] = [before, after].map(|text| crate::campaign::body(text).lines().collect::<Vec<_>>());
    let hunk = |group: &Vec<similar::DiffOp>| {
        let changes = group.iter().flat_map(|operation| operation.iter_changes(&old, &new));
        changes.map(|change| format!("{}{}", change.tag(), change.value().trim_end())).collect()
    };
    print_hunks(&similar::group_diff_ops(diff_lines(&old, &new), CONTEXT_LINES).iter().map(hunk).collect::<Vec<_>>());
}

pub(super) fn start_state(start: &[(String, String)]) {
    start.iter().for_each(|(register, value)| output::line(format_args!("    {register} = {value}")));
}

pub(super) fn first_difference(witness: &Witness) {
    if let Some(first) = witness.differences.first() {
        output::line(format_args!(
            "  first difference, in {}:\n    before: {}\n    after:  {}",
            first.place, first.before, first.after
        ));
        first
            .at
            .iter()
            .filter(|at| !first.place.contains(*at))
            .for_each(|at| output::line(format_args!("    by:     {at}")));
    }
}

pub(super) fn witness_state(witness: &Witness) {
    output::line(format_args!(
        "\n  start state {} of seed {} (memory is filled from the seed):",
        witness.state, witness.settings.seed
    ));
    start_state(&witness.start);
    output::line("");
}

pub(super) fn detail(text: &str) {
    let mut lines = telling_lines(text);
    lines.by_ref().take(DETAIL_LINES).for_each(|line| output::line(format_args!("  {line}")));
    if lines.next().is_some() {
        output::line("  ...");
    }
}
