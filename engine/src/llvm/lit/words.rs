//! Cuts a RUN line into pipelines, commands and words, as lit's own shell does.

use super::Skip;

#[derive(Debug, Default)]
pub(super) struct Call {
    pub words: Vec<String>,
    pub stdin: Option<String>,
    /// The file, and whether it is appended to.
    pub stdout: Option<(String, bool)>,
}

/// What the next word is for.
#[derive(Clone, Copy)]
enum Use {
    Argument,
    Stdin,
    Stdout { appends: bool },
    Stderr,
}

/// The pipelines of `line`. Those joined by `&&`, `||` or `;` are all taken to run.
pub(super) fn pipelines(line: &str) -> Result<Vec<Vec<Call>>, Skip> {
    let operators = [
        ("2>&1", Use::Argument),
        ("1>&2", Use::Argument),
        (">&2", Use::Argument),
        ("2>>", Use::Stderr),
        ("2>", Use::Stderr),
        (">>", Use::Stdout { appends: true }),
        ("&>", Use::Stdout { appends: false }),
        (">&", Use::Stdout { appends: false }),
        ("1>", Use::Stdout { appends: false }),
        (">", Use::Stdout { appends: false }),
        ("<", Use::Stdin),
    ];
    let (mut pipelines, mut calls, mut call) = (Vec::new(), Vec::new(), Call::default());
    let (mut rest, mut purpose) = (line.trim_start(), Use::Argument);
    while !rest.is_empty() {
        if let Some(after) = ["&&", "||", ";"].iter().find_map(|separator| rest.strip_prefix(separator)) {
            calls.push(std::mem::take(&mut call));
            pipelines.push(std::mem::take(&mut calls));
            rest = after;
        } else if let Some(after) = rest.strip_prefix('|') {
            calls.push(std::mem::take(&mut call));
            rest = after;
        } else if let Some(&(operator, next)) = operators.iter().find(|operator| rest.starts_with(operator.0)) {
            (rest, purpose) = (&rest[operator.len()..], next);
        } else {
            let text = word(&mut rest)?;
            match std::mem::replace(&mut purpose, Use::Argument) {
                Use::Argument => call.words.push(text),
                Use::Stdin => call.stdin = Some(text),
                Use::Stdout { appends } => call.stdout = Some((text, appends)),
                Use::Stderr => {}
            }
        }
        rest = rest.trim_start();
    }
    calls.push(call);
    pipelines.push(calls);
    Ok(pipelines)
}

/// Takes a word from the front of `rest`, without its quotes.
fn word(rest: &mut &str) -> Result<String, Skip> {
    let (mut text, mut quote) = (String::new(), None);
    let mut chars = rest.char_indices().peekable();
    let mut end = rest.len();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('"'), '\\') => text.push(chars.next_if(|next| matches!(next.1, '"' | '\\')).map_or(c, |next| next.1)),
            (Some(_), _) => text.push(c),
            (None, '\'' | '"') => quote = Some(c),
            (None, '\\') => text.extend(chars.next().map(|next| next.1)),
            (None, '`') => return Err(Skip::Syntax(c.into())),
            (None, '$') if chars.peek().is_some_and(|next| next.1 == '(') => return Err(Skip::Syntax("$(".into())),
            (None, '&' | '(') if at == 0 => return Err(Skip::Syntax(c.into())),
            (None, _) if c.is_whitespace() || "|&;<>".contains(c) => {
                end = at;
                break;
            }
            (None, _) => text.push(c),
        }
    }
    *rest = &rest[end..];
    quote.map_or(Ok(text), |open| Err(Skip::Syntax(format!("{open} without its end"))))
}
