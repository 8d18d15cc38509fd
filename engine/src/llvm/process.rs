//! Runs a child process under limits, and leaves none behind.

use std::io::{self, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::param::{clock_ticks_per_second, page_size};
use rustix::process::{Pid, Signal, kill_process_group};

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(50);
/// How often memory and CPU time are added up, which takes a look at every process of the machine.
const WEIGHING_INTERVAL: Duration = Duration::from_millis(250);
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

#[derive(Default)]
struct Usage {
    resident_bytes: u64,
    cpu: Duration,
    is_runnable: bool,
}

/// A child in a process group of its own, so that Ctrl-C reaches only us and a script's children die with it.
///
/// The group's leader is a shell that waits on a pipe from us. When we end, even by `kill -9`, the
/// pipe closes and the shell kills the group.
struct Group {
    leader: Child,
    child: Child,
}

impl Group {
    fn spawn(command: &mut Command) -> io::Result<Group> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "trap '' ABRT; read line; kill -s KILL 0"]).env_clear().process_group(0);
        let mut leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        match command.process_group(leader.id() as i32).spawn() {
            Ok(child) => Ok(Group { leader, child }),
            Err(error) => leader.wait().and(Err(error)),
        }
    }

    fn signal(&self, signal: Signal) {
        // It fails only if the group is gone already.
        let _ = kill_process_group(Pid::from_child(&self.leader), signal);
    }

    /// Of the whole group, since llc may stand behind a wrapper. Nothing where `/proc` does not tell.
    fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        for process in processes.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit()) {
            let stat = std::fs::read_to_string(process.path().join("stat")).unwrap_or_default();
            // The fields after the program's name, which may hold spaces. proc(5) numbers them from 3.
            let fields: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
            let field = |number: usize| fields.get(number - 3).and_then(|text| text.parse::<u64>().ok()).unwrap_or(0);
            if field(5) == u64::from(self.leader.id()) {
                usage.is_runnable |= fields[0] == "R";
                usage.cpu += Duration::from_millis((14..=17).map(field).sum::<u64>() * 1000 / clock_ticks_per_second());
                usage.resident_bytes += field(24) * page_size() as u64;
            }
        }
        usage
    }

    /// A campaign can crash llc thousands of times.
    #[cfg(target_os = "linux")]
    fn forbid_core_dumps(&self) {
        use rustix::process::{Resource, Rlimit, prlimit};
        let _ =
            prlimit(Some(Pid::from_child(&self.child)), Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = (self.child.wait(), self.leader.wait());
    }
}

/// Runs `command` with `input` on its standard input.
pub(crate) fn run(command: &mut Command, input: &[u8], limits: Limits, cancel: &Cancel) -> io::Result<Finished> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let mut group = Group::spawn(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    #[cfg(target_os = "linux")]
    group.forbid_core_dumps();
    let pipes = [group.child.stdout.take().map(OwnedFd::from), group.child.stderr.take().map(OwnedFd::from)];
    let mut streams = pipes.map(|pipe| Stream { pipe: pipe.map(Into::into), bytes: Vec::new() });

    let started = Instant::now();
    let (mut next_look, mut next_weighing, mut overdue) = (TICK, WEIGHING_INTERVAL, None);
    let end = loop {
        let had_data = drain(&mut streams)?;
        if !had_data && let Some(status) = group.child.try_wait()? {
            // What was written just before the exit is still in the pipes.
            group.signal(Signal::KILL);
            while drain(&mut streams)? {}
            break if overdue.is_some() { End::OutOfTime } else { End::Exited(status) };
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
        } else if overdue.is_some_and(|since| elapsed > since + GRACE) {
            break End::OutOfTime;
        } else if elapsed < next_weighing {
            continue;
        }
        next_weighing = elapsed + WEIGHING_INTERVAL;
        let usage = group.usage();
        // On a busy machine, a process that waits for a core is not hanging.
        let is_starved = usage.is_runnable && usage.cpu < limits.time;
        if usage.resident_bytes > limits.memory {
            break End::OutOfMemory;
        } else if elapsed > limits.time && !is_starved && overdue.is_none() {
            // LLVM answers this signal with the pass and the function that it is in.
            group.signal(Signal::ABORT);
            overdue = Some(elapsed);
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
