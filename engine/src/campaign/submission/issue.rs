//! `issue.md`: a finding as the text of an issue in LLVM's tracker.

use crate::campaign::finding::{Record, Release, shell_words, verified};
use crate::campaign::{Finding, Recurrence, body};
use crate::interp::{Difference, Witness};
use crate::llvm::{Invocation, LlcFlags, telling_lines};
use crate::oracle::Kind;
use crate::subjects::Action;
use crate::target::{Arch, Target};

const MAX_MESSAGE_LINES: usize = 16;
const MAX_DIFFERENCES: usize = 4;

pub(in crate::campaign) fn title(record: &Record) -> String {
    let backend = match Arch::of_triple(&record.target.triple) {
        Some(Arch::Amdgpu) => "[AMDGPU] ",
        Some(Arch::Riscv) => "[RISCV] ",
        None => "",
    };
    let what = match (&record.first_wrong, record.cause.short_rewrite()) {
        (_, Some(rewrite)) if record.kind == Kind::Miscompile => format!("{}: {rewrite}", record.cause.rule),
        (Some(first), _) => format!("{} of {}", record.cause.rule, first.family),
        _ => record.cause.rule.portable().to_string(),
    };
    format!("{backend}{}: {what}", record.pass)
}

/// `None` for a finding in a built-in pass.
pub(in crate::campaign) fn issue(finding: &Finding) -> Option<String> {
    let record = &finding.record;
    let version = &record.llc.as_ref()?.version;
    let mut parts = vec![format!("# {}", prose(&title(record)))];
    parts.push(prose(&format!("With LLVM {version}, `{}` fails: {}.", record.pass, record.explanation())));
    let is_from_mir = !matches!(record.action, Action::Program { .. });
    if let Some(ir) = &finding.ir {
        parts.extend(["## From IR".into(), fenced("llvm", &ir.text), fenced("sh", &ir.command("llc"))]);
        parts.push(releases(if is_from_mir { &record.ir_releases } else { &record.releases }, version));
        let own = record.witness.as_ref().filter(|_| !is_from_mir);
        parts.extend(record.ir_witness.as_ref().or(own).map(values));
    }
    if is_from_mir {
        parts.extend(from_mir(finding, version));
    }
    let message: Vec<_> = telling_lines(&record.detail).filter(|line| !line.contains("Program arguments:")).collect();
    if !message.is_empty() {
        let shown = message[..message.len().min(MAX_MESSAGE_LINES)].join("\n");
        parts.extend(["## Message".into(), fenced("text", &shown)]);
    }
    let interpreter =
        record.witness.as_ref().map_or("", |_| " The values are from its MIR interpreter, not from hardware.");
    parts.push(format!("Found with mirsmith.{interpreter}"));
    Some(parts.join("\n\n") + "\n")
}

fn from_mir(finding: &Finding, version: &str) -> Vec<String> {
    let (record, invocation) = (&finding.record, finding.record.action.invocation());
    let run = |invocation: &Invocation| {
        let flags = [LlcFlags::from(&record.target).words(), invocation.options.clone(), invocation.passes.flags()];
        format!("llc {} reduced.mir -o -", shell_words(&verified(flags.concat(), invocation)))
    };
    let command = match record.action.second_way().zip(Target::from_spec(&record.target).ok()) {
        Some((way, target)) => format!("diff <({}) <({})", run(&invocation), run(&way.invocation(&invocation, target))),
        None => run(&invocation),
    };
    let text: Vec<_> = finding.reduced.lines().skip_while(|line| line.starts_with('#')).collect();
    let mut parts = vec!["## From MIR".into(), fenced("yaml", &text.join("\n")), fenced("sh", &command)];
    parts.push(releases(&record.releases, version));
    parts.extend(finding.output.iter().flat_map(|output| ["It becomes:".into(), fenced("text", body(output))]));
    parts.extend(record.witness.as_ref().map(values));
    parts.extend(finding.ir.is_none().then(|| "No IR is known that reaches this.".into()));
    parts
}

fn releases(answers: &[(Release, Recurrence)], own: &str) -> String {
    let with = |is_wanted: fn(&Recurrence) -> bool| {
        answers.iter().filter(move |release| is_wanted(&release.1)).map(|release| &*release.0.version)
    };
    let lists: [(_, Vec<_>); 4] = [
        ("Fails in", with(|fate| *fate == Recurrence::Fails).chain([own]).collect()),
        ("Fails in another way in", with(|fate| matches!(fate, Recurrence::FailsOtherwise(_))).collect()),
        ("Does not fail in", with(|fate| *fate == Recurrence::Passes).collect()),
        ("Could not be tried in", with(|fate| matches!(fate, Recurrence::CouldNotTell(_))).collect()),
    ];
    let sentences = lists.into_iter().filter(|list| !list.1.is_empty()).map(|(words, mut versions)| {
        versions.sort_unstable();
        versions.dedup();
        format!("{words} {}.", versions.join(", "))
    });
    let untried = answers.is_empty().then(|| "No other release was tried.".into());
    prose(&sentences.chain(untried).collect::<Vec<_>>().join(" "))
}

fn values(witness: &Witness) -> String {
    let mut lines = Vec::new();
    for alike in witness.runs_of_differences().take(MAX_DIFFERENCES) {
        let Difference { place, before, after, .. } = &alike[0];
        let others = if alike.len() > 1 { ", and others like it" } else { "" };
        lines.push(format!("{place}{others}\n  expected: {before}\n  actual:   {after}"));
    }
    if !witness.start.is_empty() {
        lines.push("\nwhen the function starts with".into());
        lines.extend(witness.start.iter().map(|(register, value)| format!("  {register} = {value}")));
    }
    fenced("text", &lines.join("\n"))
}

/// A code block that nothing in `text` can end.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_matches('\n'))
}

/// One line of Markdown, in which only what stands in backticks has a meaning.
fn prose(text: &str) -> String {
    let plain = |c: char| match c {
        '<' | '&' | '*' | '\\' | '~' | '(' if c != '(' || text.contains("](") => format!("\\{c}"),
        _ => c.into(),
    };
    let part = |(index, part): (usize, &str)| match index % 2 {
        1 if !part.is_empty() => format!("`{part}`"),
        1 => " ".into(),
        _ if part.is_empty() && index > 0 => " ".into(),
        _ => part.chars().map(plain).collect(),
    };
    text.replace(['\n', '\r'], " ").split('`').enumerate().map(part).collect::<String>().trim().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(fenced("text", "a\n```\n<b>"), "````text\na\n```\n<b>\n````");
        assert_eq!(prose("<b> `<i>` [x](y)\n`open"), "\\<b> `<i>` [x]\\(y) `open`");
    }
}
