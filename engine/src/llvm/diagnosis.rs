//! What an llc that did not succeed says about the reason.

use super::process::End;

/// How much of llc's error output is kept with a finding.
const MAX_LOG_LINES: usize = 400;
/// How many named frames identify a crash.
const FRAMES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AbortKind {
    Verifier,
    Crash,
    Hang,
}

/// A failure that ended the process.
#[derive(Clone, Debug)]
pub(crate) struct Abort {
    pub kind: AbortKind,
    /// The verifier's rule, the assertion or the top of the stack: the same for every function that fails so.
    pub cause: String,
    pub log: String,
}

pub(super) enum Reason {
    /// llc printed an error and left in good order.
    Refused(String),
    Abort(Abort),
}

pub(super) struct Diagnosis<'a> {
    pub reason: Reason,
    /// The function that llc names.
    pub function: Option<&'a str>,
    /// The line of the input that llc names.
    pub line: Option<usize>,
    /// Whether passes were surely running, so that all functions were read and the earlier ones survived.
    pub in_pass: bool,
}

pub(super) fn describe_end(end: End) -> String {
    match end {
        End::Exited(status) => status.to_string(),
        End::OutOfTime => "over its time limit".into(),
        End::OutOfMemory => "over its memory limit".into(),
        End::TooMuchOutput => "floods its output".into(),
        End::Cancelled => "interrupted".into(),
    }
}

pub(super) fn diagnose(end: End, stderr: &str) -> Diagnosis<'_> {
    let after = |prefix: &str| stderr.lines().find_map(|line| line.split_once(prefix)).map(|parts| parts.1.trim());
    let running = stderr.lines().rfind(|line| line.contains("Running pass") && line.contains(" on function "));
    let function = after("- function:")
        .or_else(|| Some(running?.rsplit_once(" on function ")?.1.trim_matches(['\'', '"', '@', '.'])));
    let abort = |kind, cause| {
        let log = stderr.lines().take(MAX_LOG_LINES).flat_map(|line| [line, "\n"]).collect();
        Reason::Abort(Abort { kind, cause, log })
    };
    let error = after("error: ").filter(|_| matches!(end, End::Exited(status) if status.code() == Some(1)));
    let reason = if let Some(rule) = after("*** Bad machine code: ") {
        abort(AbortKind::Verifier, without_numbers(rule.trim_end_matches(['*', ' '])))
    } else if !matches!(end, End::Exited(_)) {
        abort(AbortKind::Hang, describe_end(end))
    } else if let Some(error) = error.filter(|_| !stderr.contains("LLVM ERROR")) {
        Reason::Refused(without_numbers(
            error.split_once(": ").filter(|_| error.starts_with("<stdin>")).map_or(error, |parts| parts.1),
        ))
    } else {
        // After a signal, which a wrapper script turns into a code, the first line is only LLVM's plea for a bug report.
        let has_code = matches!(end, End::Exited(status) if status.code().is_some());
        let said = stderr.lines().next().filter(|line| has_code && !line.starts_with("PLEASE submit"));
        let said = said.map_or(String::new(), |line| format!(": {}", without_numbers(line)));
        abort(AbortKind::Crash, crash_cause(stderr).unwrap_or_else(|| describe_end(end) + &said))
    };
    let line = after("error: <stdin>:").and_then(|rest| rest.split(':').next()?.parse().ok());
    Diagnosis { reason, function, line, in_pass: running.is_some() || stderr.contains("\n# After ") }
}

fn crash_cause(stderr: &str) -> Option<String> {
    let stated = |line: &str| {
        let assertion = line.find("Assertion ").map(|at| line[at..].to_owned());
        let unreachable = || {
            line.strip_prefix("UNREACHABLE executed")
                .map(|at| format!("unreachable in {}", at.rsplit('/').next().unwrap_or(at)))
        };
        let sanitizer = || Some(line.split_once("Sanitizer: ")?.1.split(' ').next()?.to_owned());
        assertion
            .or_else(unreachable)
            .or_else(sanitizer)
            .or_else(|| line.strip_prefix("LLVM ERROR: ").map(str::to_owned))
    };
    stderr.lines().find_map(stated).map(|cause| without_numbers(&cause)).or_else(|| {
        let frames = stderr
            .lines()
            .filter_map(frame_name)
            .take_while(|name| !name.contains("MachineFunctionPass::") && !name.contains("PassManager"));
        let frames: Vec<_> =
            frames.filter(|name| name.contains("::") && !name.starts_with("llvm::sys::")).take(FRAMES).collect();
        (!frames.is_empty()).then(|| format!("crash in {}", frames.join(" < ")))
    })
}

/// The function in a line such as `6  libLLVM.so 0x00007f03 llvm::f(int) + 729`.
fn frame_name(line: &str) -> Option<&str> {
    line.split_whitespace().next()?.trim_start_matches('#').parse::<u32>().ok()?;
    line.split_once(" 0x")?.1.split_once(' ')?.1.split('(').next()
}

/// Register numbers, line numbers and addresses differ between hits of one cause.
fn without_numbers(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if !c.is_ascii_digit() {
            out.push(c);
        } else if !out.ends_with('N') {
            out.push('N');
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;

    use super::*;

    fn cause(raw_status: i32, stderr: &str) -> String {
        match diagnose(End::Exited(ExitStatus::from_raw(raw_status)), stderr).reason {
            Reason::Refused(why) => format!("refused: {why}"),
            Reason::Abort(abort) => format!("{:?}: {}", abort.kind, abort.cause),
        }
    }

    #[test]
    fn causes_do_not_depend_on_the_function() {
        let stack = "2.\tRunning pass 'P' on function '@f7'\n0  libLLVM.so 0x7f llvm::sys::PrintStackTrace(int) + 5\n\
                     4  libLLVM.so 0x7f\n5  libLLVM.so 0x7f llvm::MachineOperand::setReg(llvm::Register) + 1\n\
                     6  libLLVM.so 0x7f llvm::MachineFunctionPass::runOnFunction() + 7\n7  llc 0x55 llvm::other() + 1\n";
        assert_eq!(cause(11, stack), "Crash: crash in llvm::MachineOperand::setReg");
        assert_eq!(diagnose(End::OutOfTime, stack).function, Some("f7"));
        assert_eq!(
            cause(6, "llc: a.cpp:12: void f(): Assertion `X < 4' failed.\n"),
            "Crash: Assertion `X < N' failed."
        );
        assert_eq!(
            cause(6, "*** Bad machine code: Too few operands ***\nLLVM ERROR: Found 2"),
            "Verifier: Too few operands"
        );
        assert_eq!(cause(127 << 8, "llc: no libLLVM.so\n"), "Crash: exit status: 127: llc: no libLLVM.so");
        assert_eq!(cause(139 << 8, "PLEASE submit a bug report\n"), "Crash: exit status: 139");
        assert_eq!(cause(1 << 8, "error: <stdin>:17:14: unknown name 'X'\n"), "refused: unknown name 'X'");
    }
}
