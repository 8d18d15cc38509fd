//! Errors of the reader.

/// An error at the start of a slice of the source.
pub(super) struct Fault {
    address: usize,
    message: String,
}

impl Fault {
    pub fn new(at: &str, message: impl Into<String>) -> Fault {
        Fault { address: at.as_ptr() as usize, message: message.into() }
    }
}

/// Why a text is not MIR, and where. It prints as `line:column: message`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    line: usize,
    column: usize,
    message: String,
    source_line: String,
}

impl ParseError {
    pub(super) fn locate(source: &str, fault: Fault) -> ParseError {
        let offset = fault.address.wrapping_sub(source.as_ptr() as usize);
        let before = source.get(..offset).unwrap_or_default();
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        ParseError {
            line: before.matches('\n').count() + 1,
            column: before[start..].chars().count() + 1,
            message: fault.message,
            source_line: source[start..].lines().next().unwrap_or_default().to_owned(),
        }
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What is wrong, without the position.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The error as a compiler shows it: the file and position, then the line with a caret.
    pub(crate) fn render(&self, file: &str) -> String {
        const CONTEXT: usize = 100;
        let skipped = self.column.saturating_sub(CONTEXT);
        let shown = self.source_line.chars().skip(skipped).take(2 * CONTEXT);
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        format!("{file}:{self}\n{shown}\n{:>1$}", "^", self.column - skipped)
    }
}
