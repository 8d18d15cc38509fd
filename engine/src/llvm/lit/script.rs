//! Collects the RUN lines of a test, and expands `%if` and the test's own substitutions.

use super::{Features, Skip};

/// The most bytes in one command line, after substitution.
const MAX_LINE_BYTES: usize = 1 << 16;
const MAX_NESTING: u32 = 16;

pub(super) struct Line {
    pub number: usize,
    /// `%s`, `%t` and `%S` are still in it, and stand for themselves.
    pub text: String,
    /// Why it could not be expanded.
    pub fault: Option<Skip>,
}

pub(super) struct Script {
    pub lines: Vec<Line>,
    /// Whether an `XFAIL:` line holds.
    pub is_expected_to_fail: bool,
}

/// The comment lines of MIR or IR, each with its number and without its marker.
pub(in crate::llvm) fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter_map(|(number, line)| {
        Some((number, line.trim_start().strip_prefix(['#', ';', '/'])?.trim_start_matches(['#', ';', '/']).trim()))
    })
}

pub(super) fn read(text: &str, features: Features) -> Script {
    let mut directives = Vec::<(usize, &str, String)>::new();
    for (number, comment) in comments(text) {
        // lit finds a RUN line anywhere in a line.
        let run = comment.split_once(" RUN:").filter(|_| !comment.starts_with("RUN:")).map(|parts| ("RUN", parts.1));
        let Some((keyword, rest)) = run.or(comment.split_once(':')) else { continue };
        if matches!(keyword, "RUN" | "args" | "DEFINE" | "REDEFINE" | "XFAIL") {
            match directives.last_mut().filter(|last| last.1 == keyword && last.2.ends_with('\\')) {
                Some((_, _, text)) => text.replace_range(text.len() - 1.., &format!(" {}", rest.trim_start())),
                None => directives.push((number, keyword, rest.to_owned())),
            }
        }
    }

    let mut script = Script { lines: Vec::new(), is_expected_to_fail: false };
    let mut defined = Vec::<(String, String)>::new();
    for (number, keyword, text) in directives {
        match keyword {
            "XFAIL" => script.is_expected_to_fail |= features.satisfy(&text) == Some(true),
            "DEFINE" | "REDEFINE" => {
                let Some((name, value)) = text.split_once('=').map(|parts| (parts.0.trim(), parts.1.trim())) else {
                    continue;
                };
                // As in lit, later definitions are expanded first, so they may use earlier ones.
                match defined.iter_mut().find(|old| old.0 == name) {
                    Some(old) => old.1 = value.to_owned(),
                    None if name.starts_with("%{") => defined.insert(0, (name.to_owned(), value.to_owned())),
                    None => {}
                }
            }
            _ => {
                let text = if keyword == "args" { format!("llc {text} %s") } else { text };
                script.lines.push(match expand(&text, &defined, features) {
                    Ok(text) => Line { number, text, fault: None },
                    Err(fault) => Line { number, text, fault: Some(fault) },
                });
            }
        }
    }
    script
}

fn expand(text: &str, defined: &[(String, String)], features: Features) -> Result<String, Skip> {
    let mut text = text.to_owned();
    for (name, value) in defined {
        if text.len() + text.matches(name).count() * value.len() > MAX_LINE_BYTES {
            return Err(Skip::TooComplex);
        }
        text = text.replace(name, value);
    }
    if text.len() > MAX_LINE_BYTES {
        return Err(Skip::TooComplex);
    }
    let spellings = [("%/s", "%s"), ("%/t", "%t"), ("%/S", "%S"), ("%p/", "%S/"), ("%T", "%t.folder"), ("%%", "%")];
    Ok(spellings.iter().fold(conditionals(&text, features, 0)?, |text, (other, usual)| text.replace(other, usual)))
}

/// Resolves each `%if CONDITION %{ ... %} %else %{ ... %}`.
fn conditionals(mut text: &str, features: Features, depth: u32) -> Result<String, Skip> {
    let malformed = || Skip::Syntax("%if".into());
    let mut out = String::new();
    while let Some((head, rest)) = text.split_once("%if ") {
        let (condition, rest) = rest.split_once("%{").ok_or_else(malformed)?;
        let (then, mut rest) = branch(rest).ok_or_else(malformed)?;
        let mut otherwise = "";
        if let Some(second) = rest.trim_start().strip_prefix("%else") {
            (otherwise, rest) = second.trim_start().strip_prefix("%{").and_then(branch).ok_or_else(malformed)?;
        }
        if depth == MAX_NESTING {
            return Err(Skip::TooComplex);
        }
        out += head;
        out += &conditionals(
            if features.satisfy(condition).ok_or_else(malformed)? { then } else { otherwise },
            features,
            depth + 1,
        )?;
        text = rest;
    }
    Ok(out + text)
}

/// The text up to the `%}` that closes a branch, and the text after it.
fn branch(text: &str) -> Option<(&str, &str)> {
    let mut open = 0usize;
    for (at, _) in text.match_indices('%') {
        let rest = &text[at..];
        if rest.starts_with("%if ") || rest.starts_with("%else") {
            open += 1;
        } else if let Some(after) = rest.strip_prefix("%}") {
            let Some(fewer) = open.checked_sub(1) else { return Some((&text[..at], after)) };
            open = fewer;
        }
    }
    None
}
