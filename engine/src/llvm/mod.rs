//! Finds and runs `llc`: in batches, under limits, with the function that failed set apart.

mod batch;
mod diagnosis;
mod passes;
mod pipeline;
pub(crate) mod process;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub(crate) use batch::{Outcome, Request};
pub(crate) use diagnosis::{Abort, AbortKind};
pub(crate) use passes::{LlcPasses, Stage};
pub(crate) use pipeline::Pipeline;
pub(crate) use process::Cancel;
use process::{End, Finished, Limits};

use crate::target::{Arch, Target};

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
    #[error("`{program}` {problem}")]
    Misbehaves { program: String, problem: String },
    #[error("interrupted")]
    Cancelled,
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
    major: u32,
    backends: Vec<Arch>,
    limits: LlcLimits,
    cancel: Cancel,
}

impl Llc {
    /// Asks `program`, a path or a name on `PATH`, what it is.
    pub fn open(program: &Path, limits: LlcLimits, cancel: &Cancel) -> Result<Llc, LlcError> {
        let mut llc = Llc {
            program: program.into(),
            version: String::new(),
            major: 0,
            backends: Vec::new(),
            limits,
            cancel: cancel.clone(),
        };
        let finished = llc.execute(&["--version".into()], "", 1)?;
        if !matches!(finished.end, End::Exited(_)) {
            let problem = format!("does not answer `--version`: {}", diagnosis::describe_end(finished.end));
            return Err(LlcError::Misbehaves { program: llc.name(), problem });
        }
        let text = String::from_utf8_lossy(&finished.stdout);
        let version = text.split_once("LLVM version ").and_then(|parts| parts.1.split_whitespace().next());
        let major = version.and_then(|version| version.split('.').next()?.parse().ok());
        let (version, major) = version.zip(major).ok_or_else(|| LlcError::NotLlc(llc.name()))?;
        (llc.version, llc.major) = (version.to_owned(), major);
        llc.backends = text.lines().filter_map(|line| Arch::of_triple(line.split_whitespace().next()?)).collect();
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

    pub fn major(&self) -> u32 {
        self.major
    }

    pub fn has_backend(&self, arch: Arch) -> bool {
        self.backends.contains(&arch)
    }

    /// Checks that this llc has the target, the processor and the passes, and prints MIR.
    pub fn accepts(&self, target: Target, passes: &LlcPasses) -> Result<(), LlcError> {
        if !self.has_backend(target.arch()) {
            return Err(LlcError::NoBackend { program: self.name(), backend: target.arch().name() });
        }
        let flags = [target.llc_flags(), passes.flags()].concat();
        let finished = self.execute(&[&flags[..], &["-x=mir".into(), "-o=-".into()]].concat(), "", 1)?;
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let complaint =
            stderr.lines().find(|line| !finished.succeeded() || line.contains("not a recognized processor"));
        match complaint.map(str::to_owned).or((!finished.succeeded()).then(|| diagnosis::describe_end(finished.end))) {
            Some(message) => Err(LlcError::Refused { program: self.name(), flags: flags.join(" "), message }),
            None => Ok(()),
        }
    }

    /// One process, on a file of `functions` functions.
    fn execute(&self, flags: &[String], input: &str, functions: usize) -> Result<Finished, LlcError> {
        let limits = Limits {
            time: self
                .limits
                .time
                .saturating_add((self.limits.time / 200).saturating_mul(functions.saturating_sub(1) as u32)),
            memory: self.limits.memory,
            output: (16 << 20) + 32 * input.len(),
        };
        let mut command = Command::new(&self.program);
        // Symbolizing a stack takes seconds; the exported names that remain are enough to tell crashes apart.
        command.args(flags).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        // Huge pages halve llc's time in the kernel on a batch of AMDGPU functions.
        command.env("GLIBC_TUNABLES", std::env::var_os("GLIBC_TUNABLES").unwrap_or("glibc.malloc.hugetlb=1".into()));
        let finished = process::run(&mut command, input.as_bytes(), limits, &self.cancel);
        match finished.map_err(|source| LlcError::Spawn { program: self.name(), source })? {
            Finished { end: End::Cancelled, .. } => Err(LlcError::Cancelled),
            finished => Ok(finished),
        }
    }
}
