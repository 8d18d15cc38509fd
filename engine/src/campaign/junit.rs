//! The results as JUnit XML: a passing case for each clean pass, a failing one for each bucket.

use super::Summary;

/// XML 1.0 cannot hold most control characters, even escaped.
fn escaped(text: &str) -> String {
    let allowed: String =
        text.chars().filter(|&c| c >= ' ' && !matches!(c, '\u{fffe}' | '\u{ffff}') || c == '\n' || c == '\t').collect();
    quick_xml::escape::escape(allowed).into_owned()
}

/// `reproducer` gives the text of a finding's `reduced.mir`.
pub(crate) fn junit(summary: &Summary, reproducer: impl Fn(&str) -> String) -> String {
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
        let is_idle = pass.counts.compared == 0;
        skipped += usize::from(is_idle);
        cases.push(case(
            &pass.pass,
            &pass.target,
            if is_idle { "<skipped message=\"nothing could be compared\"/>".into() } else { String::new() },
        ));
    }
    for finding in &summary.findings {
        let (cause, text) = (escaped(&finding.cause), escaped(&reproducer(&finding.id)));
        cases.push(case(
            &finding.pass,
            &finding.id,
            format!("<failure type=\"{}\" message=\"{cause}\">{text}</failure>", finding.kind),
        ));
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"mirsmith\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{skipped}\" time=\"{}\">\n{}</testsuite>\n",
        cases.len(),
        summary.findings.len(),
        summary.seconds,
        cases.concat()
    )
}
