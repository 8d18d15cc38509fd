//! Cuts a file into YAML documents, and a document into its top-level keys.

use super::error::Fault;

pub(super) enum Document<'a> {
    /// The lines under `--- |`.
    Ir(&'a str),
    Function(&'a str),
}

/// The lines of `text`, each with its line feed.
pub(super) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |newline| newline + 1);
        let line;
        (line, text) = text.split_at(end);
        (end != 0).then_some(line)
    })
}

fn is_blank_or_comment(line: &str) -> bool {
    matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#'))
}

/// What follows `---` or `...`, if the line is such a marker.
fn marker(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("---").or_else(|| line.strip_prefix("..."))?;
    rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace()).then_some(rest)
}

/// The documents that are not empty. Markers around a lone document may be missing.
pub(super) fn documents(text: &str) -> Vec<Document<'_>> {
    let mut documents = Vec::new();
    let (mut start, mut end, mut is_ir) = (0, 0, false);
    for line in lines(text).chain(["..."]) {
        if let Some(rest) = marker(line) {
            let content = &text[start..end];
            if is_ir {
                documents.push(Document::Ir(content));
            } else if !lines(content).all(is_blank_or_comment) {
                documents.push(Document::Function(content));
            }
            is_ir = rest.trim_ascii_start().starts_with('|');
            start = end + line.len();
        }
        end += line.len();
    }
    documents
}

/// One top-level key.
pub(super) struct Field<'a> {
    pub key: &'a str,
    /// All that follows the colon, up to the next key.
    pub value: &'a str,
    /// The whole lines.
    pub text: &'a str,
    pub indent: usize,
}

pub(super) fn fields(document: &str) -> Result<Vec<Field<'_>>, Fault> {
    let mut starts = Vec::with_capacity(16);
    let mut top = None;
    let mut offset = 0;
    for line in lines(document) {
        let content = line.trim_ascii_start();
        let indent = line.len() - content.len();
        // A list may stand at the same depth as its key.
        let continues = top.is_some_and(|top| indent > top || content.starts_with(['-', ']', '}']));
        if !continues && !is_blank_or_comment(content) {
            top.get_or_insert(indent);
            starts.push((offset, indent, key(content)?));
        }
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|start| start.0).chain([document.len()]);
    let field = |(&(start, indent, key), end): (&(usize, usize, _), usize)| {
        let text = &document[start..end];
        Field { key, value: text.split_once(':').map_or("", |parts| parts.1), text, indent }
    };
    Ok(starts.iter().zip(ends).map(field).collect())
}

fn key(line: &str) -> Result<&str, Fault> {
    let is_word = |key: &str| {
        key.starts_with(char::is_alphabetic) && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
    };
    if let Some(key) = line.split_once(':').map(|parts| parts.0.trim_end()).filter(|key| is_word(key)) {
        return Ok(key);
    }
    let ir_starts = ["; ModuleID", "; RUN", "; NOTE", "source_filename", "target ", "define ", "declare ", "@"];
    Err(if ir_starts.iter().any(|start| line.starts_with(start)) {
        Fault::new(line, "this is LLVM IR, not MIR; `llc -stop-after=finalize-isel` turns it into MIR")
    } else if line.starts_with("bb.") {
        Fault::new(line, "a basic block must be indented under `body: |`")
    } else {
        Fault::new(line, "expected a YAML key, such as `name:` or `body:`")
    })
}
