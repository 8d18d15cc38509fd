//! The last lines of a run: what was checked, what was not, and the result.

use super::output::{self, BAD, GOOD, NOTE, counted, percent, styled};
use super::results::Command;
use crate::campaign::{
    Category, Counts, Finding, Folder, Harm, PassCounts, Results, RunLines, Summary, by_count, ranked,
};

/// How many rows a list has at most. `summary.json` holds all.
const MAX_ROWS: usize = 25;
const MAX_OPCODES: usize = 60;

pub(super) fn print(command: Command, Results { summary, findings }: &Results, folder: Option<&Folder>) {
    output::line("");
    if command == Command::Check {
        totals(summary);
    } else {
        rates(summary);
    }
    set_aside(summary);
    if command != Command::Fuzz {
        not_compared(summary);
    }
    by_harm(findings);
    summary.blind_spots().iter().for_each(|note| output::line(format_args!("{} {note}", styled(NOTE, "note:"))));
    summary.doubts.iter().for_each(|doubt| output::line(format_args!("{} {doubt}", styled(NOTE, "not checked:"))));

    let result = match summary.findings.len() {
        0 if summary.doubts.is_empty() => styled(GOOD, "no findings"),
        0 => styled(NOTE, "inconclusive: no finding, but no assurance"),
        count => styled(BAD, counted(count, "finding")),
    };
    let hidden = match summary.hidden.iter().map(|entry| entry.hits).sum::<u64>() {
        0 => String::new(),
        hits => format!(" ({} hidden as known or in the baseline)", counted(hits, "failure")),
    };
    let report =
        folder.map_or(String::new(), |folder| format!("; see {}", folder.path().join("report.html").display()));
    output::line(format_args!(
        "{result}{hidden} in {}, {:.1} s{report}",
        counted(summary.counts.functions, "function"),
        summary.seconds
    ));
}

fn by_harm(findings: &[Finding]) {
    for (harm, rows) in ranked(findings) {
        output::line(format_args!("{harm}:"));
        for row in rows {
            let (record, hits) = (&row.first.record, row.hits());
            let from_ir = row.first.ir.as_ref().filter(|_| harm != Harm::WrongResultFromIr).map(|_| " [from IR]");
            let alike =
                (!row.alike.is_empty()).then(|| format!(" [and {} like it]", counted(row.alike.len(), "finding")));
            output::line(format_args!(
                "{hits:>6} x {} in {}: {}{}{}",
                styled(BAD, record.kind),
                record.pass,
                record.explanation(),
                from_ir.unwrap_or_default(),
                alike.unwrap_or_default()
            ));
        }
    }
}

fn totals(summary: &Summary) {
    let Counts { functions, changed, compared, inconclusive, rejected, failed, .. } = summary.counts;
    output::line(format_args!(
        "{}: {changed} changed, {compared} compared, {inconclusive} inconclusive, {rejected} rejected, {failed} failed",
        counted(functions, "function")
    ));
    let RunLines { run, repeated, expected_failure, other_backend, skipped, files_without_llc } = summary.run_lines;
    if repeated + expected_failure + other_backend + skipped > 0 || run > 1 {
        output::line(format_args!(
            "llc commands in RUN lines: {run} run, {repeated} repeated, {expected_failure} expected to fail, {other_backend} for other backends, {skipped} skipped"
        ));
    }
    if files_without_llc > 0 {
        output::line(format_args!(
            "{} left out, since their RUN lines never call llc",
            counted(files_without_llc, "test")
        ));
    }
}

fn rates(summary: &Summary) {
    let width = summary.passes.iter().map(|pass| pass.pass.len()).max().unwrap_or(0).max(4);
    output::line(format_args!("{:width$}  target  functions  changed  compared  of changed  rejected  failed", "pass"));
    for pass in &summary.passes {
        let counts = &pass.counts;
        let [changed, compared, rejected] =
            [counts.changed, counts.compared, counts.rejected].map(|part| percent(part, counts.functions));
        let of_changed =
            if counts.changed == 0 { "-".into() } else { percent(counts.changed_compared, counts.changed) };
        output::line(format_args!(
            "{:width$}  {:6}  {:9}  {changed:>7}  {compared:>8}  {of_changed:>10}  {rejected:>8}  {:6}",
            pass.pass, pass.target, counts.functions, counts.failed
        ));
        // What concerns more than a hundredth of the functions is worth a line.
        let obstacles = by_count(&pass.reasons).into_iter().take(2).chain(by_count(&pass.caveats));
        for (reason, count) in obstacles.filter(|reason| reason.1 * 100 > counts.functions) {
            output::line(format_args!("    {count} x {reason}"));
        }
        if let Some(other) = pass.against {
            output::line(format_args!(
                "    against the other subject: {} the same, {} differ in text only, {} in behaviour, {} unknown",
                other.same, other.text, other.behaviour, other.unknown
            ));
        }
    }
    output::line("");
}

fn rows(rows: impl ExactSizeIterator<Item = String>) {
    let further = rows.len().saturating_sub(MAX_ROWS);
    rows.take(MAX_ROWS).chain((further > 0).then(|| format!("  ... and {further} more"))).for_each(output::line);
}

fn set_aside(summary: &Summary) {
    let categories: std::collections::BTreeSet<Category> =
        summary.set_aside.iter().map(|entry| entry.category).collect();
    for category in categories {
        let entries: Vec<_> = summary.set_aside.iter().filter(|entry| entry.category == category).collect();
        rows(entries.into_iter().map(|entry| {
            let why = entry.why.strip_prefix(&entry.input).map_or(format!(": {}", entry.why), str::to_owned);
            format!("{}: {}{why}", styled(NOTE, category.name()), entry.input)
        }));
    }
}

fn not_compared(summary: &Summary) {
    let mut passes = summary.passes.iter().cloned();
    let Some(mut all): Option<PassCounts> = passes.next() else { return };
    passes.for_each(|pass| all.merge(pass));
    for (title, reasons) in
        [("not compared, by reason:", &all.reasons), ("compared, but not fully verified:", &all.caveats)]
    {
        if !reasons.is_empty() {
            output::line(title);
            rows(by_count(reasons).into_iter().map(|(reason, count)| format!("{count:>8}  {reason}")));
        }
    }
    let opcodes = by_count(&all.unmodelled);
    if !opcodes.is_empty() {
        let listed: Vec<_> =
            opcodes.iter().take(MAX_OPCODES).map(|(opcode, count)| format!("{opcode} ({count})")).collect();
        let further = if opcodes.len() > MAX_OPCODES {
            format!(" and {} more", opcodes.len() - MAX_OPCODES)
        } else {
            String::new()
        };
        output::line(format_args!(
            "opcodes without a model, each with the functions that hold it:\n  {}{further}",
            listed.join(", ")
        ));
    }
}
