//! Runs `llc` in batches and under limits, reads lit tests, and knows LLVM's passes.

mod abort;
mod batch;
mod diagnosis;
mod flags;
mod hints;
pub(crate) mod known;
pub(crate) mod lit;
mod memo;
mod on_ir;
mod on_mir;
mod output;
mod passes;
mod pipeline;
pub(crate) mod process;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use abort::{Abort, Death, Frame, Stack};
pub(crate) use batch::Outcome;
pub(crate) use diagnosis::{running_pass, telling_lines};
pub(crate) use flags::{LlcFlags, untrusted_option};
pub(crate) use hints::{FileHints, backend_in_mir, header_value, triple_in_ir};
use memo::Memo;
pub(crate) use on_ir::{Compilation, Compiled, Translation, extract};
pub(crate) use on_mir::{Request, name_of};
pub(crate) use passes::{Cut, Invocation, LlcPasses, Stage};
pub(crate) use pipeline::Pipeline;
pub(crate) use process::Cancel;
use process::{End, Finished, Limits};

use crate::target::{Arch, Release, Target};

/// A problem with llc itself, rather than with one function.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LlcError {
    #[error("cannot run `{program}`: {source}")]
    Spawn { program: String, source: std::io::Error },
    #[error("`{0}` is not an llc: `--version` does not print an LLVM version")]
    NotLlc(String),
    #[error("`{program}` was built without the {backend} backend")]
    NoBackend { program: String, backend: &'static str },
    #[error("`{program}` does not accept `{flags}`: {message}")]
    Refused { program: String, flags: String, message: String },
    /// `place` is empty, or the line and column after a colon each.
    #[error("`{program}` cannot read it: {message}")]
    Unreadable { program: String, place: String, message: String },
    #[error("`{program}` {problem}")]
    Misbehaves { program: String, problem: String },
    #[error("interrupted")]
    Cancelled,
}

impl LlcError {
    /// Whether llc is well, but does not take these flags or this file.
    pub fn is_about_input(&self) -> bool {
        matches!(self, LlcError::NoBackend { .. } | LlcError::Refused { .. } | LlcError::Unreadable { .. })
    }
}

/// `None` where llc does not take the flags or the file. It cannot start or stop at every pass, for one.
pub(crate) fn unless_refused<T>(result: Result<T, LlcError>) -> Result<Option<T>, LlcError> {
    result.map(Some).or_else(|error| if error.is_about_input() { Ok(None) } else { Err(error) })
}

/// What one function may take. A batch gets a little more for each further function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LlcLimits {
    pub time: Duration,
    pub memory: u64,
}

impl Default for LlcLimits {
    fn default() -> LlcLimits {
        LlcLimits { time: Duration::from_secs(10), memory: 4 << 30 }
    }
}

#[derive(Debug)]
pub(crate) struct Llc {
    program: PathBuf,
    /// Such as `22.1.8`.
    version: String,
    release: Release,
    backends: Vec<Arch>,
    limits: LlcLimits,
    cancel: Cancel,
    has_assertions: bool,
    pipelines: Memo<Vec<String>, Arc<Pipeline>>,
    /// The command lines that it has taken.
    accepted: Memo<Vec<String>, ()>,
    /// What it calls each pass that has several names.
    spellings: Memo<&'static str, &'static str>,
}

impl Llc {
    /// Asks `program`, a path or a name on `PATH`, what it is.
    pub fn open(program: &Path, limits: LlcLimits, cancel: &Cancel) -> Result<Llc, LlcError> {
        let mut llc = Llc {
            program: program.into(),
            version: String::new(),
            release: 0.into(),
            backends: Vec::new(),
            limits,
            cancel: cancel.clone(),
            has_assertions: false,
            pipelines: Memo::default(),
            accepted: Memo::default(),
            spellings: Memo::default(),
        };
        let finished = llc.execute(&["--version".into()], b"", 1)?;
        if !matches!(finished.end, End::Exited(_)) {
            let problem = format!("does not answer `--version`: {}", diagnosis::describe_end(finished.end));
            return Err(llc.misbehaves(problem));
        }
        let text = String::from_utf8_lossy(&finished.stdout);
        let version = text.split_once("LLVM version ").and_then(|parts| parts.1.split_whitespace().next());
        let major = version.and_then(|version| version.split('.').next()?.parse().ok());
        let (version, major) = version.zip(major).ok_or_else(|| LlcError::NotLlc(llc.name()))?;
        (llc.version, llc.release) = (version.to_owned(), u32::into(major));
        llc.backends = text.lines().filter_map(|line| Arch::of_triple(line.split_whitespace().next()?)).collect();
        llc.has_assertions = text.contains("with assertions");
        Ok(llc)
    }

    /// The program as the user named it.
    pub fn name(&self) -> String {
        self.program.display().to_string()
    }

    /// A name that finds the program from any folder.
    pub fn location(&self) -> String {
        let absolute = std::path::absolute(&self.program).ok().filter(|_| self.program.components().count() > 1);
        absolute.map_or_else(|| self.name(), |path| path.display().to_string())
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// Finds the target tables of this very build, and imports them if there are none. `note` gets lines for the user.
    pub fn choose_tables(&mut self, note: &mut dyn FnMut(String)) {
        self.release = Release::of_llc(&self.program, &self.version, &self.backends, note);
    }

    pub fn has_backend(&self, arch: Arch) -> bool {
        self.backends.contains(&arch)
    }

    /// What `%if` in a RUN line may ask about this llc.
    pub fn features(&self) -> lit::Features {
        lit::Features { asserts: self.has_assertions }
    }

    /// The flags for `target` and `invocation`, with each pass under the name that this llc has for it.
    pub fn flags(&self, target: Target, invocation: &Invocation) -> Result<Vec<String>, LlcError> {
        let mut passes = invocation.passes.clone();
        let has_other_names = |pass: &str| known::facts(pass).names.len() > 1;
        match &mut passes {
            LlcPasses::RunPass(list) => {
                let names = list
                    .split(',')
                    .map(|pass| if has_other_names(pass) { self.spelling(target, pass) } else { Ok(pass) });
                *list = names.collect::<Result<Vec<_>, _>>()?.join(",");
            }
            LlcPasses::Passes(_) => {}
            LlcPasses::Range { start, stop } => {
                for stage in
                    start.iter_mut().chain(stop).map(Cut::stage_mut).filter(|stage| has_other_names(&stage.pass))
                {
                    let pipeline = self.pipeline(target, &invocation.options)?;
                    pipeline
                        .position(&stage.pass)
                        .into_iter()
                        .for_each(|at| stage.pass.clone_from(&pipeline.stages[at].pass));
                }
            }
        }
        Ok([target.llc_flags(), invocation.options.clone(), passes.flags()].concat())
    }

    /// The first name of `pass` that `-run-pass` takes.
    fn spelling(&self, target: Target, pass: &str) -> Result<&'static str, LlcError> {
        let names = known::facts(pass).names;
        self.spellings.get_or_try(names[0], || {
            for &name in names {
                let flags = [target.llc_flags(), vec![format!("-run-pass={name}"), "-x=mir".into(), "-o=-".into()]];
                if self.execute(&flags.concat(), b"", 1)?.succeeded() {
                    return Ok(name);
                }
            }
            Ok(names[0])
        })
    }

    /// Checks that this llc has the target, the processor, the passes and the options.
    pub fn accepts(&self, target: Target, invocation: &Invocation) -> Result<(), LlcError> {
        if !self.has_backend(target.arch()) {
            return Err(LlcError::NoBackend { program: self.name(), backend: target.arch().name() });
        }
        let flags = self.flags(target, invocation)?;
        self.accepted.get_or_try(flags.clone(), || {
            let language = if matches!(invocation.passes, LlcPasses::Range { .. }) { "-x=ir" } else { "-x=mir" };
            self.refusal(&flags, &self.execute(&[&flags[..], &[language.into(), "-o=-".into()]].concat(), b"", 1)?)
        })
    }

    /// What llc prints for `input` under just these flags, if it succeeds. `language` is `ir` or `mir`.
    pub fn print(&self, flags: &[String], language: &str, input: &str) -> Result<Option<String>, LlcError> {
        let finished =
            self.execute(&[flags, &[format!("-x={language}"), "-o=-".into()]].concat(), input.as_bytes(), 1)?;
        Ok(finished.succeeded().then(|| String::from_utf8_lossy(&finished.stdout).into_owned()))
    }

    /// Fails if a process did not succeed, or went on without the processor that it was asked for.
    fn refusal(&self, flags: &[String], finished: &Finished) -> Result<(), LlcError> {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let complaint =
            stderr.lines().find(|line| !finished.succeeded() || line.contains("not a recognized processor"));
        match complaint.map(str::to_owned).or((!finished.succeeded()).then(|| diagnosis::describe_end(finished.end))) {
            Some(message) => Err(LlcError::Refused { program: self.name(), flags: flags.join(" "), message }),
            None => Ok(()),
        }
    }

    /// Fails if a process that only read its input did not succeed. `is_verbatim` is whether its lines are the user's.
    fn readable(&self, reading: &Finished, is_verbatim: bool) -> Result<(), LlcError> {
        if reading.succeeded() {
            return Ok(());
        }
        let stderr = String::from_utf8_lossy(&reading.stderr);
        let line = stderr.lines().find(|line| line.contains("error")).or(stderr.lines().next()).unwrap_or_default();
        let (place, message) =
            line.split_once("<stdin>").and_then(|parts| parts.1.split_once(": ")).unwrap_or(("", line));
        let (place, message) =
            (if is_verbatim { place } else { "" }.into(), message.trim_start_matches("error: ").into());
        Err(LlcError::Unreadable { program: self.name(), place, message })
    }

    fn misbehaves(&self, problem: String) -> LlcError {
        LlcError::Misbehaves { program: self.name(), problem }
    }

    /// One process, on a file of `functions` functions.
    fn execute(&self, flags: &[String], input: &[u8], functions: usize) -> Result<Finished, LlcError> {
        self.execute_tool(&self.program, flags, input, functions)
    }

    /// The same for any program of this LLVM.
    fn execute_tool(
        &self,
        program: &Path,
        flags: &[String],
        input: &[u8],
        functions: usize,
    ) -> Result<Finished, LlcError> {
        // A line of IR can become a thousand instructions.
        let allowance = if flags.iter().any(|flag| flag == "-x=ir") { 256 << 20 } else { 16 << 20 };
        let limits = Limits {
            time: self
                .limits
                .time
                .saturating_add((self.limits.time / 200).saturating_mul(functions.saturating_sub(1) as u32)),
            memory: self.limits.memory,
            output: if input.is_empty() { 16 << 20 } else { allowance + 32 * input.len() },
        };
        let mut command = Command::new(program);
        // Symbolizing a stack takes seconds; exported names and offsets are enough to tell crashes apart.
        command.args(flags).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        // Huge pages halve llc's time in the kernel on a batch of AMDGPU functions.
        command.env("GLIBC_TUNABLES", std::env::var_os("GLIBC_TUNABLES").unwrap_or("glibc.malloc.hugetlb=1".into()));
        let started = std::time::Instant::now();
        let finished = process::run(&mut command, input, limits, &self.cancel);
        let program = program.display().to_string();
        match finished {
            Err(source) => Err(LlcError::Spawn { program, source }),
            Ok(Finished { end: End::Cancelled, .. }) => Err(LlcError::Cancelled),
            Ok(finished) => {
                let (flags, end) = (flags.join(" "), diagnosis::describe_end(finished.end));
                log::info!("{program} {flags} ({functions} functions, {:.0?}, {end})", started.elapsed());
                Ok(finished)
            }
        }
    }
}
