//! Looks for IR from which llc's own pipeline reaches a failure that was found in MIR.
//!
//! The candidates of [`lift`] are compiled as one module, as far as the faulty pass, under a few sets of
//! flags. One that fails there is shrunk. It counts only if the path of `mirsmith check`, which knows
//! nothing of the MIR, then blames the same pass for the same kind of failure.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::finding::shell_words;
use super::hits::Sifted;
use super::units::check_program;
use super::{Hit, States};
use crate::analysis::Cfg;
use crate::generate::ir::{FIRST_RELEASE, PRELUDE};
use crate::interp::Settings;
use crate::llvm::{Cancel, Invocation, Llc, LlcError, LlcPasses, known};
use crate::mir::Block;
use crate::oracle::{Cause, Kind, Reduced};
use crate::subjects::{AnySubject, Program};
use crate::target::{Arch, Target, TargetSpec};
use crate::{ir, lift};

/// A larger function should be reduced first.
const MOST_INSTRUCTIONS: usize = 200;
const MOST_CANDIDATES: usize = 32;
/// How many candidates that fail in the pass are put to the whole pipeline.
const MOST_CONFIRMATIONS: usize = 4;
const STATES_WITH_LOOPS: u32 = 12;
/// The flags that are tried beside those of the failure.
const PIPELINES: [&[&str]; 3] = [&[], &["-O0"], &["-global-isel"]];
/// One of each AMDGPU generation. An instruction that one has may be selected only for another.
const PROCESSORS: [&str; 5] = ["gfx803", "gfx900", "gfx90a", "gfx1030", "gfx1100"];

/// IR that shows a failure.
#[derive(Clone, Debug)]
pub(crate) struct Reached {
    /// A module with one function, without comments.
    pub ir: String,
    /// All that llc needs besides the verifier's flag. The processor may not be that of the MIR.
    pub flags: Vec<String>,
    /// The pass that `mirsmith check` blames.
    pub pass: String,
    pub cause: Cause,
    llvm: u32,
    settings: Settings,
}

impl Reached {
    /// The IR under the header lines of the corpus, from which `mirsmith check` takes its flags.
    pub fn file(&self) -> String {
        let Reached { ir, pass, cause, llvm, settings: Settings { seed, vlen, .. }, .. } = self;
        let is_usual = (*seed, *vlen) == (0, Settings::default().vlen);
        let states = if is_usual { String::new() } else { format!("; states: --seed {seed} --vlen {vlen}\n") };
        let (flags, kind) = (shell_words(&self.flags), cause.kind);
        let wrong = cause.to_string().replace('\n', " ");
        format!("; llc: {llvm}\n; args: {flags}\n{states}; pass: {pass}\n; kind: {kind}\n; wrong: {wrong}\n{ir}")
    }
}

/// Why there is no IR. None of these shows that no IR reaches the failure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreached {
    #[error("the failure is not one of a pass of llc on MIR")]
    NotOfLlc,
    #[error("lifting needs LLVM {FIRST_RELEASE} or later")]
    OldRelease,
    #[error("the function has more than {MOST_INSTRUCTIONS} instructions; reduce it first")]
    TooLarge,
    #[error("llc's pipeline does not run {0}")]
    NotInPipeline(String),
    #[error("llc does not take the IR: {0}")]
    Rejected(String),
    #[error("no candidate fails in the same way (candidates: {candidates}, sets of flags: {pipelines}{})", without(.left_out))]
    NoCandidateFails { candidates: usize, pipelines: usize, left_out: BTreeSet<&'static str> },
}

fn without(opcodes: &BTreeSet<&str>) -> String {
    let list = opcodes.iter().copied().collect::<Vec<_>>().join(", ");
    if list.is_empty() { list } else { format!(", without an IR form: {list}") }
}

/// IR on which the pass of `subject` fails as it does on `failing`, which should be reduced.
pub(crate) fn reach(
    subject: &AnySubject,
    failing: &Reduced,
    cancel: &Cancel,
) -> Result<Result<Reached, Unreached>, LlcError> {
    let function = &failing.case.function;
    let Some(llc) = subject.llc().filter(|_| subject.program().is_none()) else { return Ok(Err(Unreached::NotOfLlc)) };
    if function.file_target().llvm() < FIRST_RELEASE {
        return Ok(Err(Unreached::OldRelease));
    }
    if function.all_insts().count() > MOST_INSTRUCTIONS {
        return Ok(Err(Unreached::TooLarge));
    }
    let lift::Candidates { definitions, left_out } = lift::candidates(function, MOST_CANDIDATES, name);
    let settings = Settings { seed: 0, states: states_for(failing), ..failing.case.settings };
    let search = Search { llc, pass: subject.name(), cause: &failing.cause, settings, cancel };
    let (mut pipelines, mut confirmations, mut obstacle) = (0, MOST_CONFIRMATIONS, None);
    for (target, options) in search.pipelines(function.target(), &subject.action().invocation().options) {
        match search.under(target, options, &definitions, &mut confirmations) {
            Ok(Some(reached)) => return Ok(Ok(reached)),
            Ok(None) => pipelines += 1,
            Err(LlcError::Refused { .. }) => {}
            Err(error) if error.is_about_input() => obstacle = Some(Unreached::Rejected(error.to_string())),
            Err(error) => return Err(error),
        }
        if confirmations == 0 {
            break;
        }
    }
    Ok(Err(match pipelines {
        0 => obstacle.unwrap_or(Unreached::NotInPipeline(search.pass)),
        _ => Unreached::NoCandidateFails { candidates: definitions.len(), pipelines, left_out },
    }))
}

/// A candidate with a loop may never end, and a thorough comparison is slow to give up on it.
fn states_for(failing: &Reduced) -> u32 {
    let function = &failing.case.function;
    let cfg = Cfg::new(function);
    let has_back_edge = |&block: &Block| function.successors(block).any(|next| cfg.rank(next) <= cfg.rank(block));
    match failing.cause.kind {
        Kind::Miscompile if cfg.reverse_post_order().iter().any(has_back_edge) => STATES_WITH_LOOPS,
        Kind::Miscompile => States::DEFAULT_COUNT,
        _ => 1,
    }
}

fn name(candidate: usize) -> String {
    format!("lifted{candidate}")
}

struct Search<'a> {
    llc: &'a Arc<Llc>,
    pass: String,
    cause: &'a Cause,
    settings: Settings,
    cancel: &'a Cancel,
}

impl Search<'_> {
    fn pipelines(&self, target: Target, own: &[String]) -> Vec<(Target, Vec<String>)> {
        let needed = known::facts(&self.pass).enabled_by.iter().map(|&option| option.to_owned());
        let own: Vec<_> = own.iter().cloned().chain(needed.filter(|option| !own.contains(option))).collect();
        let clashes = |flag: &&str| {
            own.iter().any(|option| option == flag || (option.starts_with("-O") && flag.starts_with("-O")))
        };
        let with =
            |flags: &[&str]| (target, own.iter().cloned().chain(flags.iter().map(|&flag| flag.into())).collect());
        let others = PROCESSORS.into_iter().filter(|&cpu| target.arch() == Arch::Amdgpu && cpu != target.spec().cpu);
        let others =
            others.filter_map(|cpu| Target::from_spec(&TargetSpec { cpu: cpu.into(), ..target.spec().clone() }).ok());
        let pipelines = PIPELINES.into_iter().filter(|flags| !flags.iter().any(clashes));
        pipelines.map(with).chain(others.map(|other| (other, own.clone()))).collect()
    }

    fn program(&self, text: String, target: Target, invocation: &Invocation) -> Result<Program, LlcError> {
        Program::new(self.llc, ir::Module::new(text), target, invocation)
    }

    /// Tries the candidates under one set of flags. Each that fails in the pass takes one of `confirmations`.
    fn under(
        &self,
        target: Target,
        options: Vec<String>,
        definitions: &[String],
        confirmations: &mut usize,
    ) -> Result<Option<Reached>, LlcError> {
        let to_the_pass = Invocation { passes: LlcPasses::RunPass(self.pass.clone()), options };
        let whole = to_the_pass.with(LlcPasses::WHOLE);
        // Finding the function that hangs in a module costs several time limits.
        let at_a_time = if self.cause.kind == Kind::Hang { 1 } else { MOST_CANDIDATES };
        for mut rest in definitions.chunks(at_a_time) {
            while !rest.is_empty() && *confirmations > 0 {
                let program = self.program(PRELUDE.to_owned() + &rest.concat(), target, &to_the_pass)?;
                let Some(failing) = self.first_failing(&program)? else { break };
                let mark = format!("@{}(", failing.case.function.name());
                let Some(at) = rest.iter().position(|definition| definition.contains(&mark)) else { break };
                *confirmations -= 1;
                let alone = self.program(PRELUDE.to_owned() + &rest[at], target, &to_the_pass)?;
                let shrunk = alone.shrink(&failing, self.cancel)?.map(|shrunk| shrunk.0);
                for program in shrunk.iter().chain([&alone]) {
                    let text = standalone(&program.source.text().replace(&mark, "@lifted("));
                    if let Some(reached) = self.confirm(&self.program(text, target, &whole)?)? {
                        return Ok(Some(reached));
                    }
                }
                rest = &rest[at + 1..];
            }
        }
        Ok(None)
    }

    fn first_failing(&self, program: &Program) -> Result<Option<Reduced>, LlcError> {
        let mut found = None;
        program.check_until(self.settings, &mut |case, verdict| {
            found = Reduced::new(case, verdict).filter(|failing| self.is_same_failure(&failing.cause));
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found)
    }

    /// The rewrite is not compared, because instruction selection gives the pass other instructions than the MIR has.
    fn is_same_failure(&self, cause: &Cause) -> bool {
        cause.rule.portable() == self.cause.rule.portable()
    }

    /// What `mirsmith check` makes of `program`, if that is the failure.
    fn confirm(&self, program: &Program) -> Result<Option<Reached>, LlcError> {
        let mut sifted = Sifted::default();
        for (subject, failures) in check_program(program, self.settings, &mut |_, _| {})? {
            sifted.add(&subject, failures, None, "")?;
        }
        let is_same = |hit: &Hit| hit.subject.stage().is(&self.pass) && self.is_same_failure(&hit.failing.cause);
        let Some(hit) = sifted.hits.into_iter().find(is_same) else { return Ok(None) };
        Ok(Some(Reached {
            ir: program.source.text().to_owned(),
            flags: self.llc.flags(program.target, &program.invocation)?,
            pass: hit.subject.name(),
            cause: hit.failing.cause,
            llvm: program.target.llvm(),
            settings: self.settings,
        }))
    }
}

/// `module` with only those lines of the prelude that its function needs.
fn standalone(module: &str) -> String {
    let definition = module.strip_prefix(PRELUDE).unwrap_or(module);
    let is_called = |line: &&str| ir::names(line).any(|name| ir::names(definition).any(|used| used == name));
    PRELUDE.split_inclusive('\n').filter(is_called).chain([definition]).collect()
}
