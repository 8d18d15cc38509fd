//! A failure that ends llc, in terms that all hits of one bug share.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How llc ended. Each text is LLVM's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Death {
    /// With the machine verifier's rule.
    Verifier(String),
    Assertion(String),
    Unreachable {
        message: String,
        file: String,
    },
    Sanitizer(String),
    /// `report_fatal_error`.
    Fatal(String),
    /// A diagnostic, after which llc leaves in good order.
    Error(String),
    Signal(i32),
    Exit {
        code: i32,
        said: String,
    },
    OutOfTime,
    OutOfMemory,
    Flood,
}

impl Death {
    /// Whether it was stopped for going over a limit.
    pub fn is_hang(&self) -> bool {
        matches!(self, Death::OutOfTime | Death::OutOfMemory | Death::Flood)
    }

    /// Whether many bugs end so. One assertion in a helper is reached from many places.
    pub fn needs_frames(&self) -> bool {
        matches!(self, Death::Assertion(_) | Death::Unreachable { .. } | Death::Sanitizer(_) | Death::Signal(_))
    }

    /// Whether this is how GlobalISel gives up on a function, which is a missing feature and no bug.
    pub fn is_unsupported_by_global_isel(&self) -> bool {
        let starts = [
            "unable to ",
            "cannot select:",
            "instruction is not legal",
            "AMDGPU RegBankLegalize",
            "No AMDGPU RegBankLegalize",
        ];
        matches!(self, Death::Fatal(message) if starts.iter().any(|start| message.starts_with(start)))
    }
}

impl fmt::Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Death::Verifier(text) | Death::Sanitizer(text) => f.write_str(text),
            Death::Assertion(condition) => write!(f, "Assertion {condition}"),
            Death::Unreachable { message, file } => write!(f, "unreachable in {file}: {message}"),
            Death::Fatal(message) => write!(f, "LLVM ERROR: {message}"),
            Death::Error(message) => write!(f, "error: {message}"),
            Death::Signal(4) => f.write_str("SIGILL"),
            Death::Signal(6) => f.write_str("SIGABRT"),
            Death::Signal(8) => f.write_str("SIGFPE"),
            Death::Signal(11) => f.write_str("SIGSEGV"),
            Death::Signal(number) => write!(f, "signal {number}"),
            Death::Exit { code, said } => write!(f, "exit code {code}: {said}"),
            Death::OutOfTime => f.write_str("over its time limit"),
            Death::OutOfMemory => f.write_str("over its memory limit"),
            Death::Flood => f.write_str("floods its output"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Frame {
    Named(String),
    /// Without a symbol, the address within its page. That is the same in every run, but only of one build.
    Offset(u16),
}

/// The frames as the end of a sentence, innermost first.
pub(crate) struct Stack<'a>(pub &'a [Frame]);

impl fmt::Display for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(depth, frame)| {
            f.write_str(if depth == 0 { " in " } else { " < " })?;
            match frame {
                Frame::Named(name) => f.write_str(name),
                Frame::Offset(offset) => write!(f, "0x...{offset:03x}"),
            }
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Abort {
    pub death: Death,
    pub frames: Vec<Frame>,
    pub log: String,
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.death, Stack(&self.frames))
    }
}
