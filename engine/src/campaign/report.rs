//! `report.html`: one page with no scripts and no outside resources.

use std::collections::BTreeMap;

use quick_xml::escape::escape;
use similar::DiffTag;

use super::counts::{PassCounts, by_count};
use super::harm::{Row, ranked};
use super::summary::Summary;
use super::{Finding, IrReproducer, submission};
use crate::interp::Witness;
use crate::mir::text::diff_lines;

/// Markup. The only way to put text into it is escaped.
#[derive(Default)]
struct Html(String);

impl Html {
    fn text(text: impl ToString) -> Html {
        Html(escape(text.to_string()).into_owned())
    }

    /// `tag` may have attributes.
    fn wrap(self, tag: &'static str) -> Html {
        Html(format!("<{tag}>{}</{}>\n", self.0, tag.split(' ').next().unwrap_or(tag)))
    }

    fn link(self, id: &str) -> Html {
        Html(format!("<a href=\"#{}\">{}</a>", escape(id), self.0))
    }

    fn section(self, id: &str) -> Html {
        Html(format!("<section id=\"{}\">{}</section>\n", escape(id), self.0))
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Html {
        Html(parts.into_iter().map(|part| part.0).collect())
    }
}

fn tag(tag: &'static str, text: impl ToString) -> Html {
    Html::text(text).wrap(tag)
}

fn number(text: impl ToString) -> Html {
    tag("td class=number", text)
}

fn table(element: &'static str, heads: &[&str], rows: impl IntoIterator<Item = Html>) -> Html {
    let head = heads.iter().map(|head| tag("th", head)).collect::<Html>();
    [head].into_iter().chain(rows).map(|row| row.wrap("tr")).collect::<Html>().wrap(element)
}

fn details(title: &str, text: &str) -> Html {
    if text.is_empty() {
        Html::default()
    } else {
        Html::from_iter([tag("summary", title), tag("pre", text)]).wrap("details")
    }
}

pub(super) fn html(summary: &Summary, findings: &[Finding]) -> String {
    let counts = summary.counts;
    let mut body = vec![
        tag("h1", format!("mirsmith: {} finding{}", findings.len(), if findings.len() == 1 { "" } else { "s" })),
        tag(
            "p class=dim",
            format!(
                "{} functions in {:.0} s with seed {}: {} changed, {} compared, {} inconclusive, {} rejected.",
                counts.functions,
                summary.seconds,
                summary.seed,
                counts.changed,
                counts.compared,
                counts.inconclusive,
                counts.rejected
            ),
        ),
    ];
    let warnings = summary.doubts.iter().map(|doubt| format!("Not all was checked: {doubt}."));
    body.extend(
        warnings.chain(summary.blind_spots().iter().map(|note| format!("Note: {note}."))).map(|text| tag("p", text)),
    );
    let classes = ranked(findings);
    if !findings.is_empty() {
        let heads = ["Pass", "Kind", "Cause", "From IR", "Hits", "Instructions"];
        let rows = classes.iter().flat_map(|(harm, rows)| {
            [tag("th class=harm colspan=6", harm)].into_iter().chain(rows.iter().map(overview))
        });
        body.push(table("table class=overview", &heads, rows));
    }
    let rows = classes.iter().flat_map(|class| &class.1);
    body.extend(rows.flat_map(|row| [row.first].into_iter().chain(row.alike.iter().copied())).map(bucket));
    if !summary.hidden.is_empty() {
        let rows = summary
            .hidden
            .iter()
            .map(|entry| Html::from_iter([tag("td", &entry.id), number(entry.hits), tag("td", entry.why)]));
        body.push(
            Html::from_iter([tag("h2", "Hidden"), table("table", &["Bucket", "Hits", "Why"], rows)]).section("hidden"),
        );
    }
    if !summary.set_aside.is_empty() {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for entry in &summary.set_aside {
            by_reason.entry((entry.category, &entry.why)).or_default().push(Html::text(&entry.input));
        }
        let rows = by_reason.into_iter().map(|((category, why), mut inputs)| {
            let inputs = Html::from_iter([inputs.remove(0), more(inputs)]).wrap("td");
            Html::from_iter([tag("td", category.name()), inputs, tag("td", why)])
        });
        body.push(
            Html::from_iter([tag("h2", "Set aside"), table("table", &["", "Input", "Why"], rows)]).section("set-aside"),
        );
    }
    let heads = ["Pass", "Target", "Functions", "Changed", "Compared", "Rejected", "Failed", "Commonest obstacle"];
    body.push(
        Html::from_iter([tag("h2", "Rates per pass"), table("table", &heads, summary.passes.iter().map(rates))])
            .section("rates"),
    );
    format!(
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content=\"width=device-width\">\n<title>mirsmith report</title>\n<style>\n{}</style>\n{}</html>\n",
        include_str!("report.css"),
        Html::from_iter(body).wrap("body").0
    )
}

/// Further entries that repeat the one before them, folded away.
fn more(entries: Vec<Html>) -> Html {
    if entries.is_empty() {
        return Html::default();
    }
    let title = tag("summary class=dim", format!("and {} more like it", entries.len()));
    Html::from_iter([title, entries.into_iter().map(|entry| entry.wrap("li")).collect::<Html>().wrap("ul")])
        .wrap("details")
}

/// A sentence in which code stands in backticks.
fn sentence(text: &str) -> Html {
    let part =
        |(index, part)| if index % 2 == 1 { Html(format!("<code>{}</code>", escape(part))) } else { Html::text(part) };
    text.split('`').enumerate().map(part).collect()
}

fn overview(row: &Row) -> Html {
    let cause = |finding: &Finding| sentence(&finding.record.explanation()).link(&finding.record.id);
    let record = &row.first.record;
    Html::from_iter([
        tag("td", &record.pass),
        tag("td", record.kind),
        Html::from_iter([cause(row.first), more(row.alike.iter().copied().map(cause).collect())]).wrap("td"),
        tag("td", if row.first.ir.is_some() { "yes" } else { "" }),
        number(row.hits()),
        number(record.instructions),
    ])
}

fn rates(pass: &PassCounts) -> Html {
    let counts = pass.counts;
    let share = |part: u64| number(format!("{:.1}%", 100.0 * part as f64 / counts.functions.max(1) as f64));
    let obstacle =
        by_count(&pass.reasons).first().map_or(String::new(), |(reason, count)| format!("{reason} ({count})"));
    let shares = [counts.changed, counts.compared, counts.rejected].map(share);
    [tag("td", &pass.pass), tag("td", &pass.target), number(counts.functions)]
        .into_iter()
        .chain(shares)
        .chain([number(counts.failed), tag("td class=dim", obstacle)])
        .collect()
}

fn bucket(finding: &Finding) -> Html {
    let record = &finding.record;
    let subject =
        record.llc.as_ref().map_or("the built-in pass".into(), |llc| format!("{} (LLVM {})", llc.program, llc.version));
    let unreduced = if record.fully_reduced { "" } else { " Not fully reduced." };
    let mut parts = vec![
        tag("h2", submission::title(record)),
        sentence(&record.explanation()).wrap("p"),
        tag("p class=dim", format!("findings/{}, in {subject}, from {}.{unreduced}", record.id, record.origin)),
        tag("pre", &record.command),
    ];
    let releases = record.releases.iter().map(|(llc, fate)| format!("{} (LLVM {}): {fate}", llc.program, llc.version));
    parts.push(
        record
            .baseline
            .iter()
            .map(|fate| format!("Baseline: {fate}"))
            .chain(releases)
            .chain(record.ir_releases.iter().map(|(llc, fate)| format!("{} from IR: {fate}", llc.program)))
            .map(|line| tag("li", line))
            .collect::<Html>()
            .wrap("ul"),
    );
    parts.push(finding.output.as_ref().map_or_else(
        || tag("pre", body(&finding.reduced)),
        |output| side_by_side(body(&finding.reduced), body(output)),
    ));
    parts.extend(record.witness.as_ref().map(values));
    parts.push(details("Message", &record.detail));
    let folded = [
        ("Reproducer", finding.test.is_none().then(|| finding.reproducer().1).filter(|_| finding.ir.is_none())),
        ("IR that reaches it (program.ll)", finding.ir.as_ref().map(IrReproducer::file)),
        ("Text for an issue (issue.md)", submission::issue(finding)),
        ("lit test from MIR (test.mir)", finding.test.clone()),
        ("lit test from IR (test.ll)", finding.ir_test.clone()),
    ];
    parts.extend(folded.map(|(title, text)| details(title, &text.unwrap_or_default())));
    Html::from_iter(parts).section(&record.id)
}

fn values(witness: &Witness) -> Html {
    let wrong = witness.runs_of_differences().map(|alike| {
        let others = more(alike[1..].iter().map(|other| sentence(&other.place)).collect());
        Html::from_iter([
            Html::from_iter([sentence(&alike[0].place), others]).wrap("td"),
            tag("td class=right", &alike[0].before),
            tag("td class=wrong", &alike[0].after),
        ])
    });
    let start = witness.start.iter().map(|(register, value)| format!("{register} = {value}\n"));
    let wrong = table("table class=values", &["What differs", "Expected", "Actual"], wrong);
    Html::from_iter([wrong, details("Start state", &start.collect::<String>())])
}

/// The blocks of a printed function.
pub(crate) fn body(mir: &str) -> &str {
    mir.rsplit_once("\nbody: |\n").map_or(mir, |parts| parts.1.trim_end().trim_end_matches("..."))
}

fn side_by_side(before: &str, after: &str) -> Html {
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let rows = diff_lines(&old, &new).into_iter().flat_map(|operation| {
        let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
        let cell = move |lines: &[&str], at: usize, changed| match lines.get(at) {
            Some(line) => tag(if operation.tag() == DiffTag::Equal { "td" } else { changed }, line),
            None => tag("td", ""),
        };
        (0..old.len().max(new.len()))
            .map(move |at| Html::from_iter([cell(old, at, "td class=old"), cell(new, at, "td class=new")]))
    });
    table("table class=diff", &["Before", "After"], rows)
}
