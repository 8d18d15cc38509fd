//! What an llc that did not succeed says about the reason.

use std::os::unix::process::ExitStatusExt;

use super::abort::{Abort, Death, Frame};
use super::process::End;

/// How much of llc's error output is kept with a finding.
const MAX_LOG_LINES: usize = 400;
/// How many frames identify a crash.
const FRAMES: usize = 3;
const VERIFIER_MARK: &str = "*** Bad machine code: ";

pub(super) struct Diagnosis<'a> {
    pub abort: Abort,
    /// The function that llc names.
    pub function: Option<&'a str>,
    /// The line of the input that llc's reader names.
    pub line: Option<usize>,
    /// Whether passes were surely running, so that all functions were read and the earlier ones survived.
    pub in_pass: bool,
}

pub(super) fn describe_end(end: End) -> String {
    match end {
        End::Exited(status) => status.to_string(),
        End::OutOfTime => Death::OutOfTime.to_string(),
        End::OutOfMemory => Death::OutOfMemory.to_string(),
        End::TooMuchOutput => Death::Flood.to_string(),
        End::Cancelled => "interrupted".into(),
    }
}

fn after<'a>(stderr: &'a str, prefix: &str) -> Option<&'a str> {
    stderr.lines().find_map(|line| line.split_once(prefix)).map(|parts| parts.1.trim())
}

pub(super) fn diagnose(end: End, stderr: &str) -> Diagnosis<'_> {
    let running = stderr.lines().rfind(|line| line.contains("Running pass") && line.contains(" on function "));
    let in_error = after(stderr, "error: ").and_then(function_in);
    let function = after(stderr, "- function:")
        .or_else(|| Some(running?.rsplit_once(" on function ")?.1.trim_end_matches('.').trim_matches(['\'', '"', '@'])))
        .or(in_error)
        .or_else(|| after(stderr, "LLVM ERROR: ").and_then(function_in));
    let death = match end {
        End::Exited(status) => stated(stderr, status.code() == Some(1)).unwrap_or_else(|| match status.code() {
            None => Death::Signal(status.signal().unwrap_or(0)),
            // A wrapper script turns a signal into a code.
            Some(code @ 129..160) => Death::Signal(code - 128),
            Some(code) => Death::Exit { code, said: general(stderr.lines().next().unwrap_or_default()) },
        }),
        End::OutOfMemory => Death::OutOfMemory,
        End::TooMuchOutput => Death::Flood,
        End::OutOfTime | End::Cancelled => Death::OutOfTime,
    };
    let line = after(stderr, "<stdin>:").and_then(|rest| rest.split(':').next()?.parse().ok());
    let in_pass = running.is_some() || in_error.is_some() || stderr.contains("\n# After ");
    Diagnosis { abort: Abort::new(death, stderr), function, line, in_pass }
}

/// The description of the pass that a log shows llc to have ended in, or its verifier to have run after.
pub(crate) fn running_pass(log: &str) -> Option<&str> {
    let verified = log.lines().find_map(|line| line.strip_prefix("# After "));
    verified.or_else(|| log.rsplit_once("Running pass ")?.1.split(" on ").next())
}

impl Abort {
    fn new(death: Death, stderr: &str) -> Abort {
        // The verifier prints the whole function before its complaint.
        let complaint = stderr.lines().position(|line| line.starts_with(VERIFIER_MARK)).unwrap_or(0);
        let lines = stderr.lines().skip(complaint.saturating_sub(MAX_LOG_LINES / 2)).take(MAX_LOG_LINES);
        let frames = if death.needs_frames() { frames(stderr) } else { Vec::new() };
        Abort { death, frames, log: lines.flat_map(|line| [line, "\n"]).collect() }
    }

    /// What a stored log tells. `otherwise` is how the process ended, which no log says.
    pub fn from_log(log: &str, otherwise: Death) -> Abort {
        Abort::new(stated(log, false).unwrap_or(otherwise), log)
    }
}

/// The reason that llc itself gives. `is_orderly` is whether it left as it does after an error.
fn stated(stderr: &str, is_orderly: bool) -> Option<Death> {
    if let Some(rule) = after(stderr, VERIFIER_MARK) {
        return Some(Death::Verifier(rule.trim_end_matches(['*', ' ']).to_owned()));
    }
    let earlier_lines = std::iter::once("").chain(stderr.lines());
    let fatal = stderr.lines().zip(earlier_lines).find_map(|(line, earlier)| {
        if let Some((_, condition)) = line.split_once("Assertion ") {
            Some(Death::Assertion(condition.to_owned()))
        } else if let Some(place) = line.strip_prefix("UNREACHABLE executed") {
            let file = place.rsplit(['/', ' ']).next()?.split([':', '!']).next()?;
            Some(Death::Unreachable { message: earlier.to_owned(), file: file.to_owned() })
        } else if let Some((_, report)) = line.split_once("Sanitizer: ") {
            Some(Death::Sanitizer(report.split(' ').next()?.to_owned()))
        } else {
            line.strip_prefix("LLVM ERROR: ").map(|message| Death::Fatal(general(message)))
        }
    });
    fatal.or_else(|| after(stderr, "error: ").filter(|_| is_orderly).map(|message| Death::Error(general(message))))
}

/// The name in `in function f void (): ...`, `... (in function: f)` or `... in function 'f'`.
fn function_in(message: &str) -> Option<&str> {
    let rest = message.split_once("in function")?.1.trim_start_matches([':', ' ', '\'']);
    rest.split([' ', ')', '\'']).next().filter(|name| !name.is_empty())
}

/// `message` without what differs between hits of one bug: the place, the function, and numbers.
fn general(message: &str) -> String {
    let mut message = message;
    while let Some((place, rest)) = message.split_once(": ")
        && (place.starts_with("in function ") || !place.contains(' ') && (place.contains(':') || place == "error"))
    {
        message = rest;
    }
    let message = message.split("in function").next().unwrap_or(message).trim_end_matches([' ', '(']);
    let mut out = String::with_capacity(message.len());
    for word in message.split_inclusive(' ') {
        let word = if word.starts_with("0x") { "0 " } else { word };
        for c in word.chars() {
            if !c.is_ascii_digit() {
                out.push(c);
            } else if !out.ends_with('N') {
                out.push('N');
            }
        }
    }
    out
}

/// The innermost frames between the signal and the pass manager.
fn frames(stderr: &str) -> Vec<Frame> {
    let is_libc = |line: &&str| line.contains("libc.so") || line.contains("libpthread");
    let stack: Vec<_> = stderr.lines().filter(|line| frame(line).is_some()).collect();
    let is_outer = |line: &&str| line.contains("MachineFunctionPass::") || line.contains("PassManager");
    let stack = &stack[..stack.iter().position(is_outer).unwrap_or(stack.len())];
    // The signal handler is called from the C library, and so is `abort`.
    let inner = stack.iter().skip(stack.iter().position(is_libc).unwrap_or(0)).filter(|line| !is_libc(line));
    let is_telling = |line: &&&str| !line.contains("llvm::sys::") && !line.contains("llvm_unreachable_internal");
    inner.filter(is_telling).filter_map(|line| frame(line)).take(FRAMES).collect()
}

/// A line such as `6  libLLVM.so 0x00007f03 llvm::f(int) + 729`, which may lack the name.
fn frame(line: &str) -> Option<Frame> {
    line.split_whitespace().next()?.trim_start_matches('#').parse::<u32>().ok()?;
    let rest = line.split_once(" 0x")?.1;
    let (address, symbol) = rest.split_once(' ').unwrap_or((rest, ""));
    let symbol = symbol.replace("(anonymous namespace)::", "");
    Some(match symbol.split(['(', '+']).next()?.trim() {
        "" => Frame::Offset((u64::from_str_radix(address, 16).ok()? % 4096) as u16),
        name => Frame::Named(name.to_owned()),
    })
}

/// The telling part of what llc or the verifier said: not its dump of the function, nor the stack of a verifier error.
pub(crate) fn telling_lines(log: &str) -> impl Iterator<Item = &str> {
    let complaint = log.find("*** Bad machine code").map(|at| log[at..].split("LLVM ERROR").next().unwrap_or_default());
    complaint
        .unwrap_or(log)
        .lines()
        .filter(|line| !line.starts_with("PLEASE submit") && !line.starts_with("Stack dump"))
}

#[cfg(test)]
mod tests {
    use std::process::ExitStatus;

    use super::*;

    fn cause(raw_status: i32, stderr: &str) -> String {
        diagnose(End::Exited(ExitStatus::from_raw(raw_status)), stderr).abort.to_string()
    }

    #[test]
    fn a_crash_is_known_by_its_frames_wherever_the_library_is_loaded() {
        let stack = "2.\tRunning pass 'P' on function '@f7'\n0  libLLVM.so 0x7f llvm::sys::PrintStackTrace(int) + 5\n\
                     2  libLLVM.so 0x7fBASE4f4\n3  libc.so.6 0x7f050\n4  libLLVM.so 0x7fBASE1f5\n\
                     5  libLLVM.so 0x7f llvm::MachineOperand::setReg(llvm::Register) + 1\n\
                     6  libLLVM.so 0x7f llvm::MachineFunctionPass::runOnFunction() + 7\n7  llc 0x55 llvm::other() + 1\n";
        for base in ["12", "ab"] {
            assert_eq!(cause(11, &stack.replace("BASE", base)), "SIGSEGV in 0x...1f5 < llvm::MachineOperand::setReg");
        }
        assert_eq!(diagnose(End::OutOfTime, stack).function, Some("f7"));
    }

    #[test]
    fn messages_do_not_depend_on_the_function_or_the_line() {
        let rows = [
            (6, "llc: a.cpp:12: void f(): Assertion `X < 4' failed.\n", "Assertion `X < 4' failed."),
            (6, "no such operand\nUNREACHABLE executed at /src/A.cpp:10!\n", "unreachable in A.cpp: no such operand"),
            (6, "*** Bad machine code: Too few operands ***\nLLVM ERROR: Found 2", "Too few operands"),
            (6, "LLVM ERROR: cannot select: %3:_ = G_X (in function: f)", "LLVM ERROR: cannot select: %N:_ = G_X"),
            (127 << 8, "llc: no libLLVM.so\n", "exit code 127: llc: no libLLVM.so"),
            (139 << 8, "PLEASE submit a bug report\n", "SIGSEGV"),
            (1 << 8, "error: <stdin>:17:14: unknown name 'X'\n", "error: unknown name 'X'"),
            (1 << 8, "error: <unknown>:0:0: in function f1 void (): illegal copy\n", "error: illegal copy"),
            (1 << 8, "error: <unknown>:0:0: ran out of registers in function 'f2'\n", "error: ran out of registers"),
        ];
        for (status, stderr, expected) in rows {
            assert_eq!(cause(status, stderr), expected);
        }
    }
}
