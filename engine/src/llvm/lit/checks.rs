//! CHECK lines for one function of llc's output, as `update_mir_test_checks.py` and `update_llc_test_checks.py` lay them out.

use rustc_hash::FxHashMap;

use crate::llvm::name_of;
use crate::mir::text::split_documents;

#[derive(Clone)]
pub(crate) struct Checks {
    pub(super) lines: Vec<Check>,
    pub is_mir: bool,
}

#[derive(Clone)]
pub(super) struct Check {
    pub directive: Directive,
    /// Only for the reader.
    indent: usize,
    pub pieces: Vec<Piece>,
    /// Whether nothing may follow on the line.
    pub ends_line: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Directive {
    Label,
    Plain,
    Next,
}

#[derive(Clone)]
pub(super) enum Piece {
    Text(String),
    /// Any numbered virtual register, which gets this name.
    Definition(String),
    Use(String),
}

/// FileCheck takes a run of spaces and tabs for one space.
pub(super) fn canonical(line: &str) -> String {
    let mut characters: Vec<_> = line.chars().map(|c| if c == '\t' { ' ' } else { c }).collect();
    characters.dedup_by(|a, b| (*a, *b) == (' ', ' '));
    characters.into_iter().collect()
}

/// The length of the `%7` that `text` starts with.
pub(super) fn register_length(text: &str) -> Option<usize> {
    Some(text.strip_prefix('%')?.bytes().take_while(u8::is_ascii_digit).count() + 1).filter(|&length| length > 1)
}

impl Checks {
    /// For the function `name` in MIR or assembly. `None` if it is not there.
    pub fn of(output: &str, name: &str) -> Option<Checks> {
        let is_mir = output.starts_with("---");
        let (label, code) = if is_mir { in_mir(output, name)? } else { in_assembly(output, name)? };
        let pieces = vec![Piece::Text(canonical(label))];
        let mut lines = vec![Check { directive: Directive::Label, indent: 0, pieces, ends_line: false }];
        let margin = code.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
        let (mut names, mut directive) = (Names::default(), Directive::Plain);
        for line in code {
            if line.is_empty() {
                directive = Directive::Plain;
                continue;
            }
            let text = canonical(line.trim());
            let mut pieces = if is_mir { names.pieces(&text) } else { vec![Piece::Text(text)] };
            // The check for a blank line would otherwise match the space at the end of the line before.
            let ends_line = is_mir && line.ends_with(' ');
            pieces.extend(ends_line.then(|| Piece::Text(" ".into())));
            let indent = if line.trim().is_empty() { 0 } else { indent(line) - margin };
            lines.push(Check { directive, indent, pieces, ends_line });
            directive = Directive::Next;
        }
        Some(Checks { lines, is_mir })
    }

    /// Only that the function is there.
    pub fn label(&self) -> Checks {
        Checks { lines: self.lines[..1].to_vec(), is_mir: self.is_mir }
    }

    /// The same for whole lines. A plain check also matches a line with further operands.
    pub fn exact(mut self) -> Checks {
        self.lines[1..].iter_mut().for_each(|check| check.ends_line = true);
        self
    }

    /// Each line as a comment of IR or of a MIR body.
    pub fn comments(&self, prefix: &str) -> Vec<String> {
        let comment = |check: &Check| {
            let (suffix, gap) = match check.directive {
                Directive::Label => ("-LABEL", 0),
                Directive::Plain => ("", if self.is_mir { 0 } else { 6 }),
                Directive::Next => ("-NEXT", usize::from(!self.is_mir)),
            };
            format!("; {prefix}{suffix}: {}{}", " ".repeat(gap + check.indent), check.pattern())
        };
        self.lines.iter().map(comment).collect()
    }
}

impl Check {
    fn pattern(&self) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}"),
            Piece::Definition(name) => format!("[[{name}:%[0-9]+]]"),
            Piece::Use(name) => format!("[[{name}]]"),
        };
        let text: String = self.pieces.iter().map(piece).collect();
        match text.strip_suffix(' ') {
            _ if !self.ends_line => text,
            Some(start) => format!("{start}{{{{  $}}}}"),
            None => text + "{{$}}",
        }
    }
}

fn indent(line: &str) -> usize {
    line.chars().map_while(|c| [(' ', 1), ('\t', 2)].into_iter().find(|row| row.0 == c)).map(|row| row.1).sum()
}

/// The line that names the function, and the lines of its body. A single block goes without its label.
fn in_mir<'a>(output: &'a str, name: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let document = split_documents(output).1.into_iter().find(|document| name_of(document) == name)?;
    let label = document.lines().find(|line| line.starts_with("name:"))?;
    let body = document.lines().skip_while(|line| !line.starts_with("body:")).skip(1);
    let mut code: Vec<_> = body.take_while(|line| !line.starts_with("...")).collect();
    code.truncate(code.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1));
    let is_one_block = code.iter().filter(|line| line.starts_with("  bb.")).count() == 1;
    Some((label, code.split_off(usize::from(is_one_block))))
}

fn in_assembly<'a>(output: &'a str, name: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let label = format!("{name}:");
    let mut lines = output.lines().skip_while(|line| !line.starts_with(&label));
    let label = &lines.next()?[..label.len()];
    let code = lines.take_while(|line| !line.starts_with(".Lfunc_end") && !line.trim_start().starts_with(".section"));
    Some((label, code.skip_while(|line| !line.contains("%bb.")).map(str::trim_end).collect()))
}

/// A variable for each virtual register, named after the opcode that first defines it.
#[derive(Default)]
struct Names {
    of_register: FxHashMap<String, String>,
    counts: FxHashMap<String, usize>,
}

impl Names {
    fn pieces(&mut self, line: &str) -> Vec<Piece> {
        let (results, rest) = line.split_once(" = ").unwrap_or_default();
        let opcode = rest.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, _) in line.match_indices('%') {
            let Some(register) = register_length(&line[at..]).map(|length| &line[at..at + length]) else { continue };
            let piece = match (self.of_register.get(register), opcode) {
                (Some(name), _) => Piece::Use(name.clone()),
                (None, Some(opcode)) if at < results.len() => Piece::Definition(self.define(register, opcode)),
                _ => continue,
            };
            pieces.extend([Piece::Text(line[start..at].into()), piece]);
            start = at + register.len();
        }
        pieces.push(Piece::Text(line[start..].into()));
        pieces
    }

    fn define(&mut self, register: &str, opcode: &str) -> String {
        let mut name: String = opcode.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_').collect();
        name.extend(name.ends_with(|c: char| c.is_ascii_digit()).then_some('_'));
        let count = self.counts.entry(name.clone()).or_default();
        name.extend((*count > 0).then(|| count.to_string()));
        *count += 1;
        self.of_register.insert(register.into(), name.clone());
        name
    }
}
