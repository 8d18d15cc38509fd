//! A user's `.mir` file, with the target and passes that the flags or the file itself name.

use std::path::Path;
use std::sync::Arc;

use super::plan::{self, PlanError};
use super::source_file::{FileError, SourceFile};
use super::targets::TargetChoice;
use crate::generate::remat::Script;
use crate::interp::Settings;
use crate::llvm::{FileHints, Llc, LlcFlags, LlcPasses, backend_in_mir, header_value, triple_in_ir};
use crate::mir::{Function, Module};
use crate::oracle::{Case, other_release};
use crate::subjects::{AnySubject, InLlc, REMAT, Tool, Twice, Way};
use crate::target::{Arch, DEFAULT_LLVM, Release, Target};

pub(crate) struct CaseFile {
    pub name: String,
    pub text: String,
    /// The user's flags, filled in from the file.
    pub flags: LlcFlags,
    pub target: Target,
    pub module: Module,
    /// The start states that the file names.
    states: States,
}

/// Which start states to use. What is left out comes from the file, else from the defaults.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct States {
    pub seed: Option<u64>,
    pub count: Option<u32>,
    pub vlen: Option<u32>,
}

impl States {
    /// Enough for rare masks and carries. A campaign uses fewer, and tries more functions instead.
    pub const DEFAULT_COUNT: u32 = 64;

    pub fn is_vlen(bits: &u32) -> bool {
        bits.is_power_of_two() && (128..=4096).contains(bits)
    }

    /// What a file's header names.
    pub(super) fn of_file(hints: &FileHints) -> States {
        States { seed: hints.seed, count: None, vlen: hints.vlen.filter(States::is_vlen) }
    }

    /// These states, filled in from a `file`'s. llc's `options` may promise a vector length.
    pub(super) fn settings(self, file: States, options: &[String]) -> Settings {
        let usual = Settings::default();
        let bound = |name| {
            options
                .iter()
                .rev()
                .find_map(|option| option.strip_prefix(name)?.parse().ok())
                .filter(|bits| *bits == 64 || States::is_vlen(bits))
        };
        let vlen = self.vlen.or(file.vlen).unwrap_or(usual.vlen).max(bound("-riscv-v-vector-bits-min=").unwrap_or(0));
        Settings {
            seed: self.seed.or(file.seed).unwrap_or(usual.seed),
            states: self.count.unwrap_or(States::DEFAULT_COUNT),
            vlen: vlen.min(bound("-riscv-v-vector-bits-max=").unwrap_or(vlen)),
        }
    }
}

impl From<Settings> for States {
    fn from(settings: Settings) -> States {
        States { seed: Some(settings.seed), count: Some(settings.states), vlen: Some(settings.vlen) }
    }
}

impl CaseFile {
    /// `-` is standard input. Without a `release`, it is the one that the file names, else the default.
    pub fn read(path: &Path, flags: &LlcFlags, release: Option<Release>) -> Result<CaseFile, FileError> {
        let SourceFile { name, text, .. } = SourceFile::read(path, None)?;
        CaseFile::parse(name, text, flags, release)
    }

    /// `flags` are filled in from the file's first llc command.
    pub fn parse(
        name: String,
        text: String,
        flags: &LlcFlags,
        release: Option<Release>,
    ) -> Result<CaseFile, FileError> {
        let flags = flags.clone().or(FileHints::of(&text).flags);
        CaseFile::with_flags(name, text, flags, release)
    }

    /// The file as llc would read it under `flags`.
    pub fn with_flags(
        name: String,
        text: String,
        mut flags: LlcFlags,
        release: Option<Release>,
    ) -> Result<CaseFile, FileError> {
        let failed = |why: String| FileError(format!("{name}: {why}"));
        let hints = FileHints::of(&text);
        flags.triple = flags.triple.or_else(|| triple_in_ir(&text));
        let choice = TargetChoice { flags, release: release.unwrap_or(hints.llvm.unwrap_or(DEFAULT_LLVM).into()) };
        let arch = choice.arch().map_err(|error| failed(error.to_string()))?.or_else(|| backend_in_mir(&text));
        // With a triple, the target is exactly what llc would select. Without one, it is a campaign's.
        let target = match choice.flags.spec(choice.release) {
            Some(spec) => Target::from_spec(&spec),
            None => choice.targets(arch.unwrap_or(Arch::Riscv)).map(|targets| targets[0]),
        };
        let target = target.map_err(|error| failed(error.to_string()))?;
        let module = Module::parse(&text, target).map_err(|error| {
            let advice = if arch.is_none() && error.message().contains(" has no ") {
                "\nnothing names the target: pass -mtriple (amdgcn, riscv32 or riscv64)"
            } else {
                ""
            };
            let foreign = other_release(&text, target).filter(|_| arch.is_some());
            FileError(foreign.map_or_else(|| error.render(&name) + advice, |foreign| format!("{name}:{foreign}")))
        })?;
        if module.functions.is_empty() {
            let is_one_line = text.contains('\r') && !text.contains('\n');
            let why = if is_one_line {
                "its lines end in CR alone; convert them to LF"
            } else {
                "the file holds no machine function"
            };
            return Err(failed(why.into()));
        }
        Ok(CaseFile { name, text, flags: choice.flags, target, module, states: States::of_file(&hints) })
    }

    /// The passes that the flags name: in `llc` if there is one, else built in.
    pub fn subject(&self, llc: Option<&Arc<Llc>>) -> Result<AnySubject, PlanError> {
        let mut invocation = self.flags.invocation();
        if self.flags.selected_passes().is_none() {
            return Err(PlanError::Passes(format!("{}: no RUN line names a pass: pass -run-pass", self.name)));
        }
        let name = invocation.passes.name();
        let Some(llc) = llc.filter(|_| name != REMAT && Tool::named(name).is_none()) else {
            return plan::built_in(name);
        };
        // Instruction selection cannot run on MIR, and only a stop makes llc print it.
        if let LlcPasses::Range { start, stop } = &mut invocation.passes {
            let pipeline = llc.pipeline(self.target, &self.flags.options)?;
            start.get_or_insert_with(|| pipeline.cut(pipeline.selected));
            stop.get_or_insert_with(|| pipeline.cut(pipeline.stages.len()));
        }
        let Some(name) = header_value(&self.text, "twice") else { return Ok(Arc::new(InLlc::new(llc, invocation))) };
        let way = Way::named(name).filter(|_| matches!(invocation.passes, LlcPasses::RunPass(_))).ok_or_else(|| {
            PlanError::Passes(format!(
                "{}: `# twice:` takes `debug-info` or `new-pass-manager`, and needs -run-pass",
                self.name
            ))
        })?;
        Ok(Arc::new(Twice { llc: llc.clone(), plain: invocation, way }))
    }

    /// The start states for `function`, whose IR may rule out the vector length asked for.
    pub fn settings(&self, _function: &Function, states: States) -> Settings {
        states.settings(self.states, &self.flags.options)
    }

    /// A case for each function, with the rematerializer's operations that stand above it.
    pub fn cases(&self, states: impl Into<States>) -> Result<Vec<Case>, FileError> {
        let states = states.into();
        let case = |function: &Function| Case::new(function.clone(), self.settings(function, states));
        let mut cases: Vec<_> = self.module.functions.iter().map(case).collect();
        let parse = |text: &str| Script::parse(text).map_err(|error| FileError(format!("{}:{error}", self.name)));
        match &mut cases[..] {
            [only] => only.script = parse(&self.text)?,
            _ if parse(&self.text)?.is_none() => {}
            several => {
                for (case, part) in several.iter_mut().zip(self.text.split("\n...")) {
                    case.script = parse(part)?;
                }
            }
        }
        Ok(cases)
    }
}
