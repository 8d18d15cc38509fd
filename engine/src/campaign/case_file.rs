//! A user's `.mir` file, with the target and passes that the flags or the file itself name.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::plan::{self, PlanError, TargetChoice};
use crate::generate::remat::Script;
use crate::interp::Settings;
use crate::llvm::{Llc, LlcPasses, Stage};
use crate::mir::text::{FileHints, LlcFlags, MAX_FILE_BYTES, promised_vlens};
use crate::mir::{Function, Module};
use crate::oracle::{Case, Subject};
use crate::target::{Arch, DEFAULT_LLVM, Target};

/// Why a file cannot be used, with its name and, where there is one, the place in it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct FileError(String);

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
}

impl From<Settings> for States {
    fn from(settings: Settings) -> States {
        States { seed: Some(settings.seed), count: Some(settings.states), vlen: Some(settings.vlen) }
    }
}

impl CaseFile {
    /// `-` is standard input. Without `llvm`, the dialect is the one that the file names, else the default.
    pub fn read(path: &Path, flags: &LlcFlags, llvm: Option<u32>) -> Result<CaseFile, FileError> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".into() } else { path.display().to_string() };
        let failed = |why: String| FileError(format!("{name}: {why}"));
        let too_large = || failed(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        if !is_stdin && path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES as u64) {
            return Err(too_large());
        }
        let source = if is_stdin {
            Ok(Box::new(std::io::stdin()) as Box<dyn Read>)
        } else {
            std::fs::File::open(path).map(|file| Box::new(file) as _)
        };
        let mut bytes = Vec::new();
        source
            .and_then(|source| source.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| failed(error.to_string()))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        if bytes.starts_with(b"BC\xc0\xde") {
            return Err(failed("this is LLVM bitcode, not MIR; `llc -stop-before=PASS` makes MIR of it".into()));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
            FileError(format!("{name}:{line}: the file is not UTF-8 text"))
        })?;
        CaseFile::parse(name, text, flags, llvm)
    }

    pub fn parse(name: String, text: String, flags: &LlcFlags, llvm: Option<u32>) -> Result<CaseFile, FileError> {
        let failed = |why: String| FileError(format!("{name}: {why}"));
        let hints = FileHints::of(&text);
        let mut flags = flags.clone().or(hints.flags);
        if let Some(own) =
            hints.ir_attrs.filter(|own| !flags.attrs.as_ref().is_some_and(|attrs| attrs.starts_with(own)))
        {
            flags.attrs = Some(
                flags.attrs.filter(|attrs| !attrs.is_empty()).map_or(own.clone(), |attrs| format!("{own},{attrs}")),
            );
        }
        let llvm = llvm.or(hints.llvm).unwrap_or(DEFAULT_LLVM);
        let choice =
            TargetChoice { triple: flags.triple.clone(), cpu: flags.cpu.clone(), attrs: flags.attrs.clone(), llvm };
        let arch = choice
            .arch(passes(&flags).as_ref().map_or("", LlcPasses::name))
            .map_err(|error| failed(error.to_string()))?
            .or(hints.arch);
        // With a triple, the target is exactly what llc would select. Without one, it is a campaign's.
        let target = match flags.spec(llvm) {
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
            FileError(error.render(&name) + advice)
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
        let states = States { seed: hints.seed, count: None, vlen: hints.vlen.filter(States::is_vlen) };
        Ok(CaseFile { name, text, flags, target, module, states })
    }

    /// The passes that the flags name: in `llc` if there is one, else built in.
    pub fn subject(&self, llc: Option<&Arc<Llc>>) -> Result<Subject, PlanError> {
        let passes = passes(&self.flags)
            .ok_or_else(|| PlanError::Passes(format!("{}: no RUN line names a pass: pass -run-pass", self.name)))?;
        match (llc, passes) {
            (Some(llc), passes) if passes.name() == plan::WHOLE_PIPELINE => {
                let stages = llc.pipeline(self.target)?.stages;
                Ok(Subject::Llc(llc.clone(), LlcPasses::Through(stages[0].clone(), stages[stages.len() - 1].clone())))
            }
            (Some(llc), passes)
                if !matches!(Subject::built_in(passes.name()), Ok(Subject::Remat | Subject::Tool(_))) =>
            {
                Ok(Subject::Llc(llc.clone(), passes))
            }
            (_, LlcPasses::RunPass(passes) | LlcPasses::Passes(passes)) => plan::built_in(&passes),
            _ => Err(PlanError::Passes(format!("{}: a part of llc's pipeline needs --llc", self.name))),
        }
    }

    /// The start states for `function`, whose IR may rule out the vector length asked for.
    pub fn settings(&self, function: &Function, states: States) -> Settings {
        let usual = Settings::default();
        let vlen = states.vlen.or(self.states.vlen).unwrap_or(usual.vlen);
        let promised = self.module.ir_text().and_then(|ir| promised_vlens(ir, function.name()));
        Settings {
            seed: states.seed.or(self.states.seed).unwrap_or(usual.seed),
            states: states.count.unwrap_or(States::DEFAULT_COUNT),
            vlen: promised.map_or(vlen, |range| vlen.max(*range.start()).min(*range.end())),
        }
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

/// The passes that llc flags select.
pub(crate) fn passes(flags: &LlcFlags) -> Option<LlcPasses> {
    let stage = |text: &Option<String>| text.as_deref().map(Stage::parse);
    let range = || Some(LlcPasses::Through(stage(&flags.start_before)?, stage(&flags.stop_after)?));
    flags.run_pass.clone().map(LlcPasses::RunPass).or(flags.passes.clone().map(LlcPasses::Passes)).or_else(range)
}
