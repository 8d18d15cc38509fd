//! The part of sed that tests use to make variants of themselves: `s/old/new/g` and `/pattern/d`.

use regex_lite::Regex;

use super::Skip;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Script(Vec<Edit>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Edit {
    /// In the syntax of [`Regex`], which accepts it.
    pattern: String,
    action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Action {
    Delete,
    Replace { with: String, everywhere: bool },
}

/// The script and the input files of a sed command.
pub(super) fn arguments<'a>(words: &[&'a str]) -> Result<(Script, Vec<&'a str>), Skip> {
    let (mut scripts, mut files, mut is_extended) = (Vec::new(), Vec::new(), false);
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "-e" => scripts.extend(words.next()),
            "-E" | "-r" => is_extended = true,
            _ if word.starts_with('-') && word != "-" => return Err(Skip::Sed(word.into())),
            _ => files.push(word),
        }
    }
    if scripts.is_empty() && !files.is_empty() {
        scripts.push(files.remove(0));
    }
    let mut edits = Vec::new();
    for script in scripts {
        let mut rest = script.trim();
        while !rest.is_empty() {
            edits.push(edit(&mut rest, is_extended).ok_or_else(|| Skip::Sed(script.into()))?);
            rest = rest.trim_start_matches([';', ' ']);
        }
    }
    Ok((Script(edits), files))
}

fn edit(rest: &mut &str, is_extended: bool) -> Option<Edit> {
    let command = rest.strip_prefix('s');
    let mut chars = command.unwrap_or(rest).chars();
    let delimiter = chars.next()?;
    let mut field = || {
        let mut text = String::new();
        loop {
            match chars.next()? {
                c if c == delimiter => return Some(text),
                '\\' => text.extend(chars.next().map(|c| if c == delimiter { c.into() } else { format!("\\{c}") })),
                c => text.push(c),
            }
        }
    };
    let (pattern, with) = (field()?, if command.is_some() { Some(field()?) } else { None });
    let flags;
    (flags, *rest) = chars.as_str().split_once(';').unwrap_or((chars.as_str(), ""));
    let action = match (with, flags.trim()) {
        (None, "d") if delimiter == '/' => Action::Delete,
        (Some(with), flags @ ("" | "g")) => Action::Replace { with: replacement(&with), everywhere: flags == "g" },
        _ => return None,
    };
    let pattern = if is_extended { pattern } else { extended(&pattern) };
    Regex::new(&pattern).ok().map(|_| Edit { pattern, action })
}

/// In a basic expression, these characters are special only after a backslash.
fn extended(basic: &str) -> String {
    const SWAPPED: &str = "(){}+?|";
    let (mut out, mut chars) = (String::new(), basic.chars());
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        if escaped.is_some() != SWAPPED.contains(escaped.unwrap_or(c)) {
            out.push('\\');
        }
        out.push(escaped.unwrap_or(c));
    }
    out
}

fn replacement(text: &str) -> String {
    let (mut out, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            ('&', _) => out += "${0}",
            (_, Some(group @ '0'..='9')) => out += &format!("${{{group}}}"),
            (_, Some('n')) => out.push('\n'),
            ('$', _) | (_, Some('$')) => out += "$$",
            (c, escaped) => out.push(escaped.unwrap_or(c)),
        }
    }
    out
}

impl Script {
    /// `None` if the result would have more than `limit` bytes.
    pub(super) fn apply(&self, text: &str, limit: usize) -> Option<String> {
        self.0.iter().try_fold(text.to_owned(), |text, edit| {
            let pattern = Regex::new(&edit.pattern).expect("it was compiled when the script was read");
            let mut out = String::with_capacity(text.len());
            for line in text.lines() {
                match &edit.action {
                    Action::Delete if pattern.is_match(line) => continue,
                    Action::Delete => out += line,
                    Action::Replace { with, .. } if out.len() + line.len() * with.len() > limit => return None,
                    Action::Replace { with, everywhere } => {
                        out += &pattern.replacen(line, usize::from(!everywhere), with)
                    }
                }
                out.push('\n');
            }
            Some(out)
        })
    }
}
