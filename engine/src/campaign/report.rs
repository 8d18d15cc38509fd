//! `report.html`: one page with no scripts and no outside resources.

use quick_xml::escape::escape;
use similar::DiffTag;

use super::Finding;
use super::counts::{PassCounts, by_count};
use super::summary::Summary;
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
    if !findings.is_empty() {
        body.push(table(
            "table",
            &["Pass", "Kind", "Cause", "Shape", "Hits", "Instructions"],
            findings.iter().map(overview),
        ));
    }
    body.extend(findings.iter().map(bucket));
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
        let rows = summary.set_aside.iter().map(|entry| {
            Html::from_iter([entry.category.name(), &entry.input, &entry.why].map(|cell| tag("td", cell)))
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

fn overview(finding: &Finding) -> Html {
    let record = &finding.record;
    let cause = Html::text(&record.cause).link(&record.id).wrap("td");
    Html::from_iter([
        tag("td", &record.pass),
        tag("td", record.kind),
        cause,
        tag("td", record.shape),
        number(record.hits),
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
        tag("h2", format!("{} in {}", record.kind, record.pass)),
        tag("p", &record.cause),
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
            .map(|line| tag("li", line))
            .collect::<Html>()
            .wrap("ul"),
    );
    parts.push(finding.output.as_ref().map_or_else(
        || tag("pre", body(&finding.reduced)),
        |output| side_by_side(body(&finding.reduced), body(output)),
    ));
    if let Some(witness) = &record.witness {
        let wrong = witness.differences.iter().map(|wrong| {
            Html::from_iter([
                tag("td", &wrong.place),
                tag("td class=old", &wrong.before),
                tag("td class=new", &wrong.after),
            ])
        });
        parts.push(table("table class=values", &["What differs", "Before", "After"], wrong));
        let start =
            witness.start.iter().map(|(register, value)| Html::from_iter([tag("td", register), tag("td", value)]));
        parts.push(table("table class=values", &["Start state", ""], start));
    }
    parts.push(details("Message", &record.detail));
    parts.push(details(
        if finding.test.is_some() { "lit test" } else { "Reproducer" },
        finding.test.as_deref().unwrap_or(&finding.reproducer().1),
    ));
    Html::from_iter(parts).section(&record.id)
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
