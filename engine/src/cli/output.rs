//! Where text goes: results to standard output, the rest to standard error, in colour only on a terminal.

use std::fmt::Display;
use std::io::Write;

use clap::builder::styling::{AnsiColor, Style};

pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const NOTE: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const REMOVED: Style = AnsiColor::Red.on_default();
pub(super) const ADDED: Style = AnsiColor::Green.on_default();

pub(super) fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// A line of a report. If the reader has left, the exit code still tells the result.
pub(super) fn line(text: impl Display) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

/// Text that is the command's product, byte for byte. A reader that has had enough ends the command.
pub(super) fn data(text: &str) -> super::Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => std::process::exit(0),
        result => result.map_err(|error| format!("cannot write the output: {error}").into()),
    }
}

pub(super) fn status(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub(super) fn note(text: impl Display) {
    status(format_args!("{} {text}", styled(NOTE, "note:")));
}

pub(super) fn error(text: impl Display) {
    status(format_args!("{} {text}", styled(BAD, "error:")));
}

/// `count` with `noun`, in the plural unless it is 1.
pub(super) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
