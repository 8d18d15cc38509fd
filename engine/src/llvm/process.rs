//! Runs a child process under limits, and leaves none behind.

use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(50);
/// How long a process that is over its time gets to print its stack.
const GRACE: Duration = Duration::from_secs(1);

/// A request to stop, shared between threads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub time: Duration,
    /// Resident bytes. Address space is no use as a limit, since sanitizers reserve terabytes.
    pub memory: u64,
    /// Bytes on standard output and error together.
    pub output: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Exited(ExitStatus),
    OutOfTime,
    OutOfMemory,
    TooMuchOutput,
    Cancelled,
}

pub(crate) struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        matches!(self.end, End::Exited(status) if status.success())
    }
}

/// A child in a process group of its own, so that Ctrl-C reaches only us and a script's children die with it.
struct Group(Child);

impl Group {
    fn signal(&self, signal: Signal) {
        // It fails only if the group is gone already.
        let _ = kill_process_group(Pid::from_child(&self.0), signal);
    }

    /// Zero where `/proc` does not tell.
    fn resident_bytes(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap_or_default();
        let field =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
        field.map_or(0, |kibibytes: u64| kibibytes << 10)
    }

    /// Ends a child that spins after we were killed ourselves.
    #[cfg(target_os = "linux")]
    fn limit_cpu(&self, time: Duration) {
        use rustix::process::{Resource, Rlimit, prlimit};
        let limit = |value| Rlimit { current: Some(value), maximum: Some(value) };
        let pid = Some(Pid::from_child(&self.0));
        let _ = prlimit(pid, Resource::Cpu, limit(time.as_secs().saturating_add(5).saturating_mul(2)));
        let _ = prlimit(pid, Resource::Core, limit(0));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.0.wait();
    }
}

/// Runs `command` with `input` on its standard input.
pub(crate) fn run(command: &mut Command, input: &[u8], limits: Limits, cancel: &Cancel) -> io::Result<Finished> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut group = Group(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?);
    #[cfg(target_os = "linux")]
    group.limit_cpu(limits.time);
    let pipes = [group.0.stdout.take().map(OwnedFd::from), group.0.stderr.take().map(OwnedFd::from)];
    let mut streams = pipes.map(|pipe| Stream { pipe: pipe.map(Into::into), bytes: Vec::new() });

    let started = Instant::now();
    let (mut next_look, mut overdue) = (TICK, false);
    let end = loop {
        let had_data = drain(&mut streams)?;
        if !had_data && let Some(status) = group.0.try_wait()? {
            // What was written just before the exit is still in the pipes.
            group.signal(Signal::KILL);
            while drain(&mut streams)? {}
            break if overdue { End::OutOfTime } else { End::Exited(status) };
        }
        if streams[0].bytes.len() + streams[1].bytes.len() > limits.output {
            break End::TooMuchOutput;
        }
        let elapsed = started.elapsed();
        if elapsed < next_look {
            continue;
        }
        next_look = elapsed + TICK;
        if cancel.requested() {
            break End::Cancelled;
        } else if group.resident_bytes() > limits.memory {
            break End::OutOfMemory;
        } else if elapsed > limits.time.saturating_add(GRACE) {
            break End::OutOfTime;
        } else if elapsed > limits.time && !std::mem::replace(&mut overdue, true) {
            // LLVM answers this signal with the pass and the function that it is in.
            group.signal(Signal::ABORT);
        }
    };
    let [stdout, stderr] = streams.map(|stream| stream.bytes);
    Ok(Finished { end, stdout, stderr })
}

struct Stream {
    /// `None` after its end.
    pipe: Option<std::fs::File>,
    bytes: Vec<u8>,
}

/// Waits a tick at most for output, takes it, and says whether there was any.
fn drain(streams: &mut [Stream; 2]) -> io::Result<bool> {
    let mut open: Vec<_> =
        streams.iter().flat_map(|stream| &stream.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    // With both pipes closed, the exit is about to follow.
    let wait = if open.is_empty() { Duration::from_micros(200) } else { TICK };
    match poll(&mut open, Timespec::try_from(wait).ok().as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let ready: Vec<_> = open.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let mut had_data = false;
    for (stream, _) in streams.iter_mut().filter(|stream| stream.pipe.is_some()).zip(ready).filter(|pair| pair.1) {
        let mut buffer = [0; 1 << 16];
        match stream.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
            0 => stream.pipe = None,
            length => {
                stream.bytes.extend_from_slice(&buffer[..length]);
                had_data = true;
            }
        }
    }
    Ok(had_data)
}
