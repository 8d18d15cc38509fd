//! Failures, for a person at a terminal.

use similar::ChangeTag;

use super::output::{self, ADDED, BAD, GOOD, NOTE, REMOVED, styled};
use crate::interp::Witness;
use crate::mir::Function;
use crate::mir::text::diff_lines;
use crate::oracle::{Case, Cause, Status, Verdict};

const CONTEXT_LINES: usize = 12;
const DETAIL_LINES: usize = 24;

/// The verdict on the function at `place`, and for a failure all that shows it.
pub(super) fn verdict(place: &str, case: &Case, verdict: &Verdict) {
    match &verdict.status {
        Status::Compared => output::line(format_args!(
            "{place}: {}{}",
            styled(GOOD, "ok"),
            if verdict.rewritten.is_some() { "" } else { " (unchanged)" }
        )),
        Status::Rejected(why) => output::line(format_args!("{place}: {}: {why}", styled(NOTE, "rejected"))),
        Status::Inconclusive(why) => output::line(format_args!("{place}: {}: {why}", styled(NOTE, "inconclusive"))),
        Status::Failed(failure) => {
            let cause = Cause::of(case, verdict).map_or(String::new(), |cause| cause.to_string());
            output::line(format_args!("{place}: {}: {cause}", styled(BAD, failure.kind)));
            verdict.rewritten.iter().for_each(|after| diff(&case.function, after));
            failure.witness.as_deref().into_iter().for_each(witness);
            detail(&failure.detail);
        }
    }
}

pub(super) fn diff(before: &Function, after: &Function) {
    let (before, after) = (before.to_string(), after.to_string());
    text_diff(&before, &after);
}

/// The bodies of two printed functions, as a unified diff.
pub(super) fn text_diff(before: &str, after: &str) {
    let [old, new] = [before, after].map(|text| crate::campaign::body(text).lines().collect::<Vec<_>>());
    for (index, group) in similar::group_diff_ops(diff_lines(&old, &new), CONTEXT_LINES).iter().enumerate() {
        output::line(if index == 0 { "" } else { "   ..." });
        for change in group.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let line = change.value().trim_end();
            output::line(match change.tag() {
                ChangeTag::Equal => format!(" {line}"),
                ChangeTag::Delete => styled(REMOVED, format_args!("-{line}")),
                ChangeTag::Insert => styled(ADDED, format_args!("+{line}")),
            });
        }
    }
}

pub(super) fn start_state(start: &[(String, String)]) {
    start.iter().for_each(|(register, value)| output::line(format_args!("    {register} = {value}")));
}

pub(super) fn witness(witness: &Witness) {
    output::line(format_args!(
        "\n  start state {} of seed {} (memory is filled from the seed):",
        witness.state, witness.settings.seed
    ));
    start_state(&witness.start);
    if let Some(first) = witness.differences.first() {
        output::line(format_args!(
            "  first difference, in {}:\n    before: {}\n    after:  {}\n",
            first.place, first.before, first.after
        ));
    }
}

/// The telling part of what llc or the verifier said: not its dump of the function, nor the stack of a verifier error.
pub(super) fn detail(text: &str) {
    let complaint =
        text.find("*** Bad machine code").map(|at| text[at..].split("LLVM ERROR").next().unwrap_or_default());
    let mut lines = complaint
        .unwrap_or(text)
        .lines()
        .filter(|line| !line.starts_with("PLEASE submit") && !line.starts_with("Stack dump"));
    lines.by_ref().take(DETAIL_LINES).for_each(|line| output::line(format_args!("  {line}")));
    if lines.next().is_some() {
        output::line("  ...");
    }
}
