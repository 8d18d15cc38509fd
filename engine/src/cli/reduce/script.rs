//! The user's interestingness test.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::TestFlags;
use super::supervisor::{Error, Test};
use crate::cli::Result;
use crate::cli::output::{self, counted};
use crate::llvm::process::{self, End, Finished, Limits};
use crate::llvm::{Cancel, LlcError};
use crate::mir::Module;
use crate::reduce::Predicate;

/// A test that prints more is not interesting.
const MAX_OUTPUT_BYTES: usize = 1 << 30;
/// Each test that runs has a thread here.
const MAX_JOBS: u32 = 1024;
/// How much of its output explains a test's refusal of the input.
const QUOTED_LINES: usize = 12;

pub(super) struct Script<'a> {
    program: PathBuf,
    flags: &'a TestFlags,
    folder: TempDir,
    cancel: &'a Cancel,
    runs: usize,
    timeouts: usize,
}

impl<'a> Script<'a> {
    pub fn new(program: &Path, flags: &'a TestFlags, cancel: &'a Cancel) -> Result<Script<'a>> {
        // As in llvm-reduce, a bare name is first a file in this folder.
        let is_here = program.components().count() == 1 && program.is_file();
        let program = if is_here { Path::new(".").join(program) } else { program.into() };
        let folder = tempfile::Builder::new().prefix("mirsmith-reduce-").tempdir();
        let folder = folder.map_err(|error| format!("cannot make a folder for the candidates: {error}"))?;
        Ok(Script { program, flags, folder, cancel, runs: 0, timeouts: 0 })
    }

    /// Fails unless the test accepts the input, twice.
    pub fn insist_on(&mut self, input: &Module, name: &str) -> Result<()> {
        let first = self.run_all(&[input])?.remove(0);
        if !first.succeeded() {
            return Err(format!("{name} is not interesting: {}", self.explain(&first)).into());
        }
        let second = self.run_all(&[input])?.remove(0);
        if !second.succeeded() {
            return Err(
                format!("the test is flaky: it accepted {name} once, but then {}", self.explain(&second)).into()
            );
        }
        Ok(())
    }

    pub fn note_timeouts(&self) {
        if self.timeouts > 0 {
            let tests = counted(self.timeouts, "test");
            output::note(format_args!("{tests} went over the time limit; a longer --timeout may reduce further"));
        }
    }

    fn explain(&self, finished: &Finished) -> String {
        let end = match finished.end {
            End::Exited(status) => format!("ended with {status}"),
            End::OutOfTime => format!("went over the time limit of {:?}, which --timeout sets", self.flags.timeout),
            End::TooMuchOutput | End::OutOfMemory | End::Cancelled => "printed too much".into(),
        };
        let printed =
            String::from_utf8_lossy(if finished.stderr.is_empty() { &finished.stdout } else { &finished.stderr });
        let quoted: String = printed.lines().take(QUOTED_LINES).map(|line| format!("\n  {line:.200}")).collect();
        format!("`{}` {end}{quoted}", self.program.display())
    }

    fn run_all(&mut self, modules: &[&Module]) -> Result<Vec<Finished>> {
        let this = &*self;
        let finished = std::thread::scope(|scope| {
            let spawn = |(module, number)| scope.spawn(move || this.run(module, number));
            let threads: Vec<_> = modules.iter().copied().zip(this.runs..).map(spawn).collect();
            let join = |thread: std::thread::ScopedJoinHandle<_>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().map(join).collect::<Result<Vec<_>>>()
        })?;
        self.runs += finished.len();
        self.timeouts += finished.iter().filter(|run| run.end == End::OutOfTime).count();
        for run in finished.iter().filter(|_| self.flags.verbose) {
            String::from_utf8_lossy(&[&run.stdout[..], &run.stderr].concat()).lines().for_each(output::status);
        }
        Ok(finished)
    }

    fn run(&self, module: &Module, number: usize) -> Result<Finished> {
        let path = self.folder.path().join(format!("candidate-{number}.mir"));
        std::fs::write(&path, module.to_string())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        let mut command = Command::new(&self.program);
        command.args(&self.flags.test_arg).arg(&path);
        if !self.flags.preserve_debug_environment {
            command.env("LLVM_DISABLE_CRASH_REPORT", "1").env("LLVM_DISABLE_SYMBOLIZATION", "1");
        }
        let limits = Limits { time: self.flags.timeout, memory: u64::MAX, output: MAX_OUTPUT_BYTES };
        let finished = process::run(&mut command, &[], limits, self.cancel);
        // The test may have removed it, and the folder goes in the end.
        let _ = std::fs::remove_file(&path);
        match finished {
            Ok(Finished { end: End::Cancelled, .. }) => Err(LlcError::Cancelled.into()),
            Ok(finished) => Ok(finished),
            Err(error) => {
                let advice = match error.kind() {
                    ErrorKind::PermissionDenied => "; is it executable?",
                    _ if self.program.is_file() => "; does its `#!` line name an interpreter?",
                    _ => "",
                };
                Err(format!("cannot run the test `{}`: {error}{advice}", self.program.display()).into())
            }
        }
    }
}

impl Test for Script<'_> {}

impl Predicate for Script<'_> {
    type Stop = Error;

    fn batch_size(&self) -> usize {
        // As in llvm-reduce, 0 means one at a time.
        self.flags.jobs.clamp(1, MAX_JOBS) as usize
    }

    fn test(&mut self, candidates: &[&Module]) -> Result<Vec<bool>> {
        Ok(self.run_all(candidates)?.iter().map(Finished::succeeded).collect())
    }
}
