//! The results as JUnit XML: a passing case for each clean pass, a failing one for each bucket,
//! and an error for each reason why a run without findings is no assurance.

use super::Results;

/// XML 1.0 cannot hold most control characters, even escaped.
fn escaped(text: &str) -> String {
    let allowed: String =
        text.chars().filter(|&c| c >= ' ' && !matches!(c, '\u{fffe}' | '\u{ffff}') || c == '\n' || c == '\t').collect();
    quick_xml::escape::escape(allowed).into_owned()
}

pub(crate) fn junit(Results { summary, findings }: &Results) -> String {
    let case = |class: &str, name: &str, body: String| {
        format!("  <testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n", escaped(class), escaped(name))
    };
    let mut cases = Vec::new();
    let mut skipped = 0;
    for pass in summary
        .passes
        .iter()
        .filter(|pass| pass.counts.failed == 0 || summary.findings.iter().all(|finding| finding.pass != pass.pass))
    {
        let is_idle = pass.counts.changed_compared == 0;
        skipped += usize::from(is_idle);
        cases.push(case(
            &pass.pass,
            &pass.target,
            if is_idle { "<skipped message=\"no change was compared\"/>".into() } else { String::new() },
        ));
    }
    for (number, doubt) in (1..).zip(&summary.doubts) {
        cases.push(case("assurance", &format!("doubt {number}"), format!("<error message=\"{}\"/>", escaped(doubt))));
    }
    for (text, finding) in findings.iter().map(|finding| (escaped(&finding.reproducer().1), &finding.record)) {
        let cause = escaped(&finding.explanation());
        cases.push(case(
            &finding.pass,
            &finding.id,
            format!("<failure type=\"{}\" message=\"{cause}\">{text}</failure>", finding.kind),
        ));
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"mirsmith\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{skipped}\" time=\"{}\">\n{}</testsuite>\n",
        cases.len(),
        findings.len(),
        summary.doubts.len(),
        summary.seconds,
        cases.concat()
    )
}
